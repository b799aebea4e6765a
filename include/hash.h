// XXH3, inlined: most keys are short, and a call would cost as much as the hash.
#pragma once

#include "base.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_str(Str text) {
    return XXH3_64bits(text.data, text.size);
}

// For long inputs: it uses the widest vectors that the CPU has. The result does not depend on which.
XXH128_hash_t hash_bulk(Bytes bytes);

// The same, compiled for AVX2. Only hash_bulk calls it.
XXH128_hash_t hash_bulk_avx2(Bytes bytes);
