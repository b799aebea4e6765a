// Copies input sections to the output, and relocates each while it is in the cache.
#pragma once

#include "layout/layout.h"

// `output` is where the first of `members` goes. `fill` goes into the gaps between them, and after the last up to
// `end_address`.
void write_members(const Link *link, Members members, uint8_t *output, uint8_t fill, uint64_t end_address);
