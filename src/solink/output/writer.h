// Writes the output file, and puts it in place unless there has been an error.
#pragma once

#include "link.h"

#include <sys/types.h>

void write_output(const Link *link);

// The same for any contents. `file` is zeroed.
typedef void FileFiller(void *context, uint8_t *file);
void write_file(const char *path, uint64_t size, mode_t mode, FileFiller *filler, void *context);
