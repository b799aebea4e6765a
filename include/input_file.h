// Whole files, read-only, until the process ends. Any thread may open one, and no descriptor stays open.
//
// Small files are read and large ones mapped. If a mapped file shrinks, the program stops with an error that names it.
#pragma once

#include "base.h"

#include <sys/stat.h>

typedef struct {
    const char *path;
    Bytes bytes;
    dev_t device;
    ino_t inode;
    bool is_mapped;
} InputFile;

// On failure errno is set too, and the cause does not name the file.
Error input_file_open(const char *path, InputFile *file);

// The same for a file that the caller has opened, examined with fstat, and will close.
Error input_file_load(const char *path, int descriptor, const struct stat *status, InputFile *file);

// Takes the pages that hold a part of a mapped file out of the process's memory. They come back if they are read again.
void input_file_release(Bytes part);
