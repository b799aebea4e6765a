// An output that appears whole, by rename, or not at all. A run that fails or is killed leaves the old file.
//
// Create it, put its bytes from any threads, and commit it. Devices and pipes are written to, never replaced; a
// symbolic link is replaced. Causes do not name the file. On failure errno is set too.
#pragma once

#include "base.h"

#include <sys/stat.h>

typedef struct OutputFile OutputFile;

// The disk space is reserved here, where the filesystem can do that. The umask applies to `mode`.
Error output_file_create(const char *path, size_t size, mode_t mode, OutputFile **file);

// A piece of this size is still in the cache when it has been made, and is large enough to be worth a system call.
#define OUTPUT_PIECE (512 * KIB)

// Bytes that are never put are zeros, but the last one must be put. A failure is reported by the commit.
void output_file_put(OutputFile *file, uint64_t offset, Bytes bytes);

// The whole file as zeroed memory, for a writer that scatters its bytes. It is slower, and must precede any put.
uint8_t *output_file_contents(OutputFile *file);

// Afterwards the file can be executed.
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
Error output_file_request(const OutputRequest *request, size_t size, OutputFile **created);

// Creates, fills and commits in one step, for contents that exist already. Any thread may call it.
Error output_file_write(const OutputRequest *request, Bytes contents);

// Takes a finished range out of the process's memory, if it is there. Its contents stay.
void output_file_release(const OutputFile *file, size_t offset, size_t size);
