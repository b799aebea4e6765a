// A large input section is written in slices, so that threads share the work and each part fits the cache.
#pragma once

#include "scan/sections.h"

typedef struct {
    uint64_t begin, end; // offsets in the section
    const ElfRela *relocations;
    uint32_t relocation_count;
} Slice;

typedef VECTOR(Slice) Slices;

// Outside a task it uses all threads.
bool can_be_sliced(const Target *target, const InputSection *section);

// A section of zeros has no slices.
Slices cut_into_slices(const InputSection *section);
