// Unsigned numbers of seven bits to the byte, lowest first. The top bit of a byte says that another follows.
#pragma once

#include "base.h"

enum { ULEB128_MOST_BYTES = 10 };

// Takes a number from the front of `bytes`. False if it is cut short, or too long.
static inline bool uleb128_read(Bytes *bytes, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < min_u64(bytes->size, ULEB128_MOST_BYTES); i++) {
        *value |= (uint64_t)(bytes->data[i] & 0x7f) << 7 * i;
        if (!(bytes->data[i] & 0x80)) {
            *bytes = (Bytes){bytes->data + i + 1, bytes->size - i - 1};
            return true;
        }
    }
    return false;
}

// Returns the end of what it wrote.
static inline uint8_t *uleb128_write(uint8_t *output, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *output++ = (uint8_t)(value | 0x80);
    *output++ = (uint8_t)value;
    return output;
}
