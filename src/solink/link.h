// The results of the phases so far, in the order in which they come to exist. Only link.c fills this in: a phase
// reads it, and returns a result of its own. The few that change an earlier result take that as an argument.
#pragma once

#include "options/options.h"

typedef struct Link {
    const Options *options;
    const struct Target *target;
    const struct Inputs *inputs;
    const struct Resolution *resolution;
    const struct Resolution *resolution_before_lto; // for reports, which name the user's files; NULL without LTO
    const struct Sections *sections;
    const struct LinkerSymbols *linker_symbols;
    const struct Bindings *bindings;
    const struct Frames *frames;
    const struct Merges *merges;
    const struct Needs *needs;
    const struct Properties *properties;
    const struct Copies *copies;
    const struct Slots *slots;
    const struct DynamicSymbols *dynamic_symbols;
    const struct DynamicStrings *dynamic_strings;
    const struct Versions *versions;
    const struct DynamicRelocations *dynamic_relocations;
    const struct Emitted *emitted; // NULL without --emit-relocs
    const struct SymbolTable *symbol_table;
    const struct Layout *layout;
} Link;

// Links, and reports failure through diag.h.
void link_run(Options *options);
