// Loading: from the command line to a flat list of objects, libraries, archives and assignments.
//
// Afterwards scripts are expanded, every object and library in the list is parsed and interned without fault, and
// every archive has its entries. Archive members are read later, when resolution wants them.
#pragma once

#include "input/archive.h"

typedef enum { STEP_OBJECT, STEP_LIBRARY, STEP_ARCHIVE, STEP_GROUP_START, STEP_GROUP_END, STEP_ASSIGNMENT } StepKind;

typedef struct {
    StepKind kind;
    InputFlags flags;
    Unit *unit;           // an object or a library; a library that is named twice has one unit
    LazyArchive *archive; // likewise
    uint32_t assignment;  // its place in SymbolOptions.assignments
} InputStep;

typedef VECTOR(InputStep) InputSteps;

typedef struct Inputs {
    const Target *target;
    InternTable names; // of all global symbols and COMDAT groups
    InputSteps steps;
    LazyArchives archives;
    TextList paths; // of every file that was opened, in order
    bool is_lto_done;
} Inputs;

// Scripts add to `options`. It exits if a file is missing or cannot be read.
Inputs *inputs_load(Options *options);

// Loads more files, and returns their steps for the caller to place.
InputSteps inputs_load_more(Inputs *inputs, Options *options, const InputSpecs *specs);
