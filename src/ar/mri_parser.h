// The syntax of MRI scripts: a command to a line, in either case, with names separated by commas or blanks.
#pragma once

#include "vector.h"

typedef enum {
    MRI_ADDLIB,
    MRI_ADDMOD,
    MRI_CLEAR,
    MRI_CREATE,
    MRI_CREATETHIN,
    MRI_DELETE,
    MRI_DIRECTORY,
    MRI_END,
    MRI_EXTRACT,
    MRI_LIST,
    MRI_OPEN,
    MRI_REPLACE,
    MRI_SAVE,
    MRI_VERBOSE,
} MriVerb;

typedef struct {
    MriVerb verb;
    unsigned line;
    const char *archive; // ADDLIB, CREATE, CREATETHIN, DIRECTORY, OPEN
    TextList names;      // of members or files
    const char *rest;    // those names as they were written, as one
    const char *output;  // DIRECTORY; NULL for standard output
} MriCommand;

typedef VECTOR(MriCommand) MriScript;

// Reads up to END, which is left out. The cause starts with "line N: ".
Error mri_parse(const char *text, MriScript *script);
