#pragma once

#include "base.h"

// Sorts in linear time by the bits from `lowest_bit` up. Values that agree in those bits keep their order.
void radix_sort(uint64_t *values, size_t count, unsigned lowest_bit);

// A binary search: the least `index` below `count` for which the condition holds, or else `count`. The condition must
// go on holding from there.
#define FIRST_WHERE(index, count, ...)                \
    __extension__({                                   \
        size_t low_ = 0, high_ = (count);             \
        while (low_ < high_) {                        \
            size_t index = low_ + (high_ - low_) / 2; \
            if (__VA_ARGS__)                          \
                high_ = index;                        \
            else                                      \
                low_ = index + 1;                     \
        }                                             \
        low_;                                         \
    })

// The place of the first of the sorted `values` that is not below `value`.
static inline size_t lower_bound(const uint64_t *values, size_t count, uint64_t value) {
    return FIRST_WHERE(i, count, values[i] >= value);
}
