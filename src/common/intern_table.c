#include "intern_table.h"

#include "arena.h"
#include "diag.h"
#include "hash.h"

#define MOST_STRINGS ((size_t)1 << 30)

static uint64_t slot_at(const InternTable *table, uint32_t position) {
    return atomic_load_explicit(&table->slots[position & table->slot_mask], memory_order_acquire);
}

static uint32_t slot_hash(uint64_t slot) {
    return (uint32_t)(slot >> 32);
}

static bool slot_holds(const InternTable *table, uint64_t slot, Str string, uint32_t hash) {
    return slot_hash(slot) == hash && str_equal(table->strings[(uint32_t)slot], string);
}

void intern_reserve(InternTable *table, size_t count) {
    size_t used = intern_limit(table), wanted = used + count;
    if (wanted <= table->capacity)
        return;
    if (wanted > MOST_STRINGS)
        diag_fatal("too many symbols or strings: the limit is %zu", MOST_STRINGS);

    InternTable old = {.slots = table->slots, .slot_mask = table->slot_mask};
    size_t slot_count = (size_t)1 << log2_up(max_u64(wanted + wanted / 3 + 1, 64));
    table->capacity = (uint32_t)(slot_count / 4 * 3);
    table->strings = arena_copy(table->strings, old.slots ? used * sizeof(Str) : 0, table->capacity * sizeof(Str));
    table->slots = NEW_ARRAY(_Atomic uint64_t, slot_count);
    table->slot_mask = (uint32_t)slot_count - 1;
    for (uint32_t i = 0; old.slots && i <= old.slot_mask; i++) {
        uint64_t slot = slot_at(&old, i);
        if (slot == 0)
            continue;
        uint32_t position = slot_hash(slot);
        while (slot_at(table, position) != 0)
            position++;
        atomic_store_explicit(&table->slots[position & table->slot_mask], slot, memory_order_relaxed);
    }
}

// The first slot from the hash's home that is empty or has the same hash: almost always the answer.
static uint32_t likely_number(const InternTable *table, uint32_t hash) {
    for (uint32_t position = hash;; position++) {
        uint64_t slot = slot_at(table, position);
        if (slot == 0 || slot_hash(slot) == hash)
            return (uint32_t)slot;
    }
}

// Returns `fresh`, unless the string is there already.
static uint32_t insert(InternTable *table, Str string, uint32_t hash, uint32_t fresh) {
    table->strings[fresh] = string;
    for (uint32_t position = hash;; position++) {
        uint64_t slot = slot_at(table, position);
        if (slot == 0 && atomic_compare_exchange_strong(&table->slots[position & table->slot_mask], &slot,
                                                        (uint64_t)hash << 32 | fresh))
            return fresh;
        if (slot_holds(table, slot, string, hash)) {
            table->strings[fresh] = (Str){0};
            return (uint32_t)slot;
        }
    }
}

void intern_batch(InternTable *table, const Str *strings, size_t count, uint32_t *numbers) {
    uint32_t hashes[INTERN_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)hash_str(strings[i]);
        __builtin_prefetch((const void *)&table->slots[hashes[i] & table->slot_mask]);
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] = likely_number(table, hashes[i]);
        __builtin_prefetch(&table->strings[numbers[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        Str known = table->strings[numbers[i]];
        if (known.data) {
            __builtin_prefetch(known.data);
            __builtin_prefetch(known.data + known.size / 2);
            __builtin_prefetch(known.data + known.size);
        }
    }

    uint32_t misses[INTERN_BATCH], miss_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        misses[miss_count] = i;
        miss_count += numbers[i] == NOT_INTERNED || !str_equal(table->strings[numbers[i]], strings[i]);
    }
    if (miss_count == 0)
        return;
    uint32_t fresh = atomic_fetch_add_explicit(&table->last_number, miss_count, memory_order_relaxed) + 1;
    for (uint32_t i = 0; i < miss_count; i++)
        numbers[misses[i]] = insert(table, strings[misses[i]], hashes[misses[i]], fresh + i);
}

uint32_t intern(InternTable *table, Str string) {
    uint32_t number;
    intern_reserve(table, 1);
    intern_batch(table, &string, 1, &number);
    return number;
}

uint32_t intern_find(const InternTable *table, Str string) {
    if (!table->slots)
        return NOT_INTERNED;
    uint32_t hash = (uint32_t)hash_str(string);
    for (uint32_t position = hash;; position++) {
        uint64_t slot = slot_at(table, position);
        if (slot == 0 || slot_holds(table, slot, string, hash))
            return (uint32_t)slot;
    }
}
