// An output that appears whole, by rename, or not at all. A run that fails or is killed leaves the old file.
//
// Call output_file_create, fill `data` from any threads, and call output_file_commit. Devices and pipes are written
// to, never replaced; a symbolic link is replaced. Causes do not name the file. On failure errno is set too.
#pragma once

#include "base.h"

#include <sys/stat.h>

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

// What to do about a file that the path already names.
typedef enum {
    OUTPUT_REPLACE_FILE, // as above
    OUTPUT_REPLACE_ANY,  // never write through anything: a device, a pipe or a link to one is replaced too
    OUTPUT_KEEP_OLD,     // the commit fails with EEXIST
} OutputPolicy;

typedef struct {
    int folder; // where a relative path starts: a descriptor, or AT_FDCWD
    const char *path;
    OutputPolicy policy;
    mode_t mode;
    bool ignores_umask;
    const struct stat *owner;        // its user and group are taken over as far as that is allowed; may be NULL
    const struct timespec *modified; // NULL for now
} OutputRequest;

// The general form of output_file_create.
Error output_file_request(const OutputRequest *request, size_t size, OutputFile *file);

// Creates, fills and commits in one step, for contents that exist already. Any thread may call it.
Error output_file_write(const OutputRequest *request, Bytes contents);

// Takes finished pages of `data` out of the process's memory. Their contents stay.
void output_file_release(const OutputFile *file, size_t offset, size_t size);
