#pragma once

#include "base.h"

// Sorts in linear time by the bits from `lowest_bit` up. Values that agree in those bits keep their order.
void radix_sort(uint64_t *values, size_t count, unsigned lowest_bit);

// The place of the first of the sorted `values` that is not below `value`.
static inline size_t lower_bound(const uint64_t *values, size_t count, uint64_t value) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
