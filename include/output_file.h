// An output that appears whole, by rename, or not at all. A run that fails or is killed leaves the old file.
//
// Call output_file_create, fill `data` from any threads, and call output_file_commit. Devices and pipes are written
// to, never replaced; a symbolic link is replaced. Causes do not name the file. On failure errno is set too.
#pragma once

#include "base.h"

#include <sys/types.h>

typedef struct OutputState OutputState;

typedef struct {
    uint8_t *data; // zeroed
    size_t size;
    OutputState *state;
} OutputFile;

// The disk space is reserved here, so that filling `data` cannot fail. The umask applies to `mode`.
Error output_file_create(const char *path, size_t size, mode_t mode, OutputFile *file);

// Afterwards `data` is gone, and the file can be executed.
Error output_file_commit(OutputFile *file);
