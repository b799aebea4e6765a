// The names of an output: a new file is staged where nobody looks, and then takes the place of the old one.
// output_file.c, the only user, puts the bytes in.
#pragma once

#include "output_file.h"
#include "process.h"

typedef enum {
    STAGED_UNNAMED, // O_TMPFILE: it cannot be left behind
    STAGED_NAMED,   // a temporary beside the output
    STAGED_STREAM,  // a device or a pipe
} StagingKind;

typedef struct {
    OutputRequest request;
    StagingKind kind;
    int descriptor;
    bool replaces_file;
    Temporary temporary;
} StagedFile;

// `file` is zeroed, and must last until the process ends.
Error staged_file_open(StagedFile *file, const OutputRequest *request);

// Closes the file, and gives it its name. If `error` is set, with errno, it discards the file and returns that.
Error staged_file_close(StagedFile *file, Error error);
