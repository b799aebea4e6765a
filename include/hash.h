// XXH3, inlined: most keys are short, and a call would cost as much as the hash.
#pragma once

#include "base.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_str(Str text) {
    return XXH3_64bits(text.data, text.size);
}
