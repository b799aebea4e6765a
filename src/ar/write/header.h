// Building a layout piece by piece, and the headers of members.
#pragma once

#include "layout.h"

void add_piece(Layout *layout, const void *data, size_t size);

// A header with the name field `name`. A BSD name goes after the header instead, and counts towards the size.
void add_header(Layout *layout, Str name, Stamp stamp, uint64_t size);
void add_bsd_header(Layout *layout, Str name, Stamp stamp, uint64_t size);

// Writes `number` in decimal, and returns the end of it.
char *put_decimal(char *place, uint64_t number);

static inline bool has_bsd_names(Format format) {
    return format.dialect == ARCHIVE_BSD || format.dialect == ARCHIVE_DARWIN;
}
