// .gnu.hash and .hash, in which the loader looks up the output's symbols.
#pragma once

#include "base.h"

// h * 33 + c for each byte, eight at a time: the sums of two and of four bytes fit side by side in a word.
static inline uint32_t gnu_hash(Str name) {
    const uint8_t *bytes = (const uint8_t *)name.data;
    uint32_t hash = 5381;
    size_t i = 0;
    for (; i + 8 <= name.size; i += 8) {
        uint64_t word = load64(bytes + i);
        uint64_t pairs = (word & 0x00ff00ff00ff00ff) * 33 + (word >> 8 & 0x00ff00ff00ff00ff);
        uint64_t fours = (pairs & 0x0000ffff0000ffff) * (33 * 33) + (pairs >> 16 & 0x0000ffff0000ffff);
        const uint32_t power4 = 33 * 33 * 33 * 33;
        hash = hash * (power4 * power4) + (uint32_t)fours * power4 + (uint32_t)(fours >> 32);
    }
    for (; i < name.size; i++)
        hash = hash * 33 + bytes[i];
    return hash;
}

uint32_t sysv_hash(Str name);
