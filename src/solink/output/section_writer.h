// Copies input sections to the output, and relocates each while it is in the cache.
#pragma once

#include "layout/layout.h"
#include "output/slices.h"

// `output` is zeroed, and stands for the addresses from `begin` on. `code_fill` goes into the gap before each member.
void write_members(const Link *link, Members members, uint64_t begin, uint8_t *output, uint32_t code_fill);

// `output` is where the slice goes.
void write_slice(const Link *link, const InputSection *section, Slice slice, uint8_t *output);
