// The vocabulary that every file shares: byte ranges, errors, unaligned access and a little arithmetic.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define COLD __attribute__((cold, noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define CACHE_LINE 64

// NULL on success; otherwise the cause, in lower case and without a final full stop.
typedef const char *Error;

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

// Text that need not end in a NUL. Print it with "%.*s" and STR_ARGS.
typedef struct {
    const char *data;
    size_t size;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
#define STR_ARGS(text) (int)(text).size, (text).data

static inline Str str_of(const char *text) {
    return (Str){text, strlen(text)};
}

static inline bool str_equal(Str a, Str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// The order of strcmp.
static inline int str_compare(Str a, Str b) {
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix) {
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && text_equal(text + size - suffix_size, suffix);
}

static inline const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static inline bool bytes_start_with(Bytes bytes, Str prefix) {
    return bytes.size >= prefix.size && memcmp(bytes.data, prefix.data, prefix.size) == 0;
}

// Whether `size` bytes at `offset` lie within `limit` bytes. It cannot overflow.
static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t limit) {
    return offset <= limit && size <= limit - offset;
}

// False if no NUL ends a string at `offset`.
static inline bool string_at(Bytes table, uint64_t offset, Str *string) {
    if (offset >= table.size)
        return false;
    const char *start = (const char *)table.data + offset;
    *string = (Str){start, strnlen(start, table.size - offset)};
    return offset + string->size < table.size;
}

// False if the part does not lie within `whole`.
static inline bool part_of(Bytes whole, uint64_t offset, uint64_t size, Bytes *part) {
    if (!range_fits(offset, size, whole.size))
        return false;
    *part = (Bytes){whole.data + offset, size};
    return true;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline bool is_power_of_two(uint64_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}

// The least n for which 2^n >= value.
static inline unsigned log2_up(uint64_t value) {
    return value <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(value - 1);
}

// Starts to bring a range into the cache. One miss at a time is the usual cost of a link, and many overlap well.
static ALWAYS_INLINE void prefetch_range(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at);
    if (size != 0)
        __builtin_prefetch((const char *)start + size - 1);
}

static inline bool fits_signed(uint64_t value, unsigned bits) {
    return (value + ((uint64_t)1 << (bits - 1))) >> bits == 0;
}

// Bits `high` down to `low`, moved to the bottom.
static inline uint32_t bit_field(uint64_t value, unsigned high, unsigned low) {
    return (uint32_t)(value >> low & (((uint64_t)2 << (high - low)) - 1));
}

// Little-endian loads and stores at any address.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

#define DEFINE_UNALIGNED_ACCESS(bits)                             \
    static inline uint##bits##_t load##bits(const void *place) {  \
        uint##bits##_t value;                                     \
        memcpy(&value, place, sizeof value);                      \
        return value;                                             \
    }                                                             \
    static inline void store##bits(void *place, uint64_t value) { \
        uint##bits##_t narrowed = (uint##bits##_t)value;          \
        memcpy(place, &narrowed, sizeof narrowed);                \
    }
DEFINE_UNALIGNED_ACCESS(16)
DEFINE_UNALIGNED_ACCESS(32)
DEFINE_UNALIGNED_ACCESS(64)
