// The standard digests that --build-id can name.
#pragma once

#include "options/options.h"

static inline bool is_standard_digest(BuildIdStyle style) {
    return style >= BUILD_ID_MD5 && style <= BUILD_ID_SHA256;
}

// Writes 16, 20 or 32 bytes.
void standard_digest(BuildIdStyle style, Bytes input, uint8_t *digest);
