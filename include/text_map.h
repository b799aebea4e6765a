// A hash table from text to a number. A zeroed map is empty. Keys are not copied. Any thread may read one.
#pragma once

#include "base.h"

typedef struct {
    struct TextMapSlot *slots;
    size_t count, capacity;
} TextMap;

// Makes room for `count` keys in all.
void text_map_reserve(TextMap *map, size_t count);

// The place of the key's number, which is 0 for a new key. It holds until the next call that changes the map.
uint32_t *text_map_entry(TextMap *map, Str key);

// 0 if the key is absent.
uint32_t text_map_get(const TextMap *map, Str key);
