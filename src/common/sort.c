#include "sort.h"

#include "arena.h"

enum { DIGIT_BITS = 9, DIGIT_COUNT = 1 << DIGIT_BITS };

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, unsigned shift) {
    size_t starts[DIGIT_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        starts[from[i] >> shift & (DIGIT_COUNT - 1)]++;
    for (size_t digit = 0, start = 0; digit < DIGIT_COUNT; digit++) {
        size_t size = starts[digit];
        starts[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & (DIGIT_COUNT - 1)]++] = from[i];
}

void radix_sort(uint64_t *values, size_t count, unsigned lowest_bit) {
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= values[i] ^ values[0];
        is_sorted &= values[i - 1] >> lowest_bit <= values[i] >> lowest_bit;
    }
    if (is_sorted)
        return;

    uint64_t *from = values, *to = NEW_ARRAY(uint64_t, count);
    for (unsigned shift = lowest_bit; shift < 64 && varying >> shift != 0; shift += DIGIT_BITS) {
        shift += (unsigned)__builtin_ctzll(varying >> shift);
        sort_by_digit(from, to, count, shift);
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != values)
        memcpy(values, from, count * sizeof *values);
}
