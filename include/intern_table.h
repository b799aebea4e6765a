// Gives each distinct string a small number. Many threads may add strings at once.
//
// Which string gets which number depends on the threads, so nothing that is written may depend on the numbers' order.
// The table keeps pointers to the strings, not copies. A zeroed table is empty.
#pragma once

#include "base.h"

#include <stdatomic.h>

enum { NOT_INTERNED = 0, INTERN_BATCH = 64 };

typedef struct {
    _Atomic uint64_t *slots; // the hash in the upper half, the number in the lower
    Str *strings;            // by number; a few numbers stay unused, with NULL data
    uint32_t slot_mask;
    uint32_t capacity;
    uint8_t padding[64]; // keeps the one word that threads write away from those that they read
    atomic_uint last_number;
} InternTable;

// One more than the highest number so far.
static inline uint32_t intern_limit(const InternTable *table) {
    return atomic_load_explicit(&table->last_number, memory_order_relaxed) + 1;
}

// Makes room for `count` more calls' worth of strings. No other thread may use the table meanwhile.
void intern_reserve(InternTable *table, size_t count);

// Adds up to INTERN_BATCH strings, into reserved room. A batch overlaps its cache misses.
void intern_batch(InternTable *table, const Str *strings, size_t count, uint32_t *numbers);

// Reserves and adds, while no other thread uses the table.
uint32_t intern(InternTable *table, Str string);

// The string's number, or NOT_INTERNED.
uint32_t intern_find(const InternTable *table, Str string);
