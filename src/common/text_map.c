#include "text_map.h"

#include "arena.h"
#include "hash.h"

typedef struct TextMapSlot {
    Str key;
    uint32_t hash; // 0 in a free slot
    uint32_t value;
} Slot;

static uint32_t hash_key(Str key) {
    return (uint32_t)hash_str(key) | 1U << 31;
}

// The slot that holds the key, or the free one where it belongs.
static Slot *find_slot(const TextMap *map, Str key, uint32_t hash) {
    for (size_t i = hash;; i++) {
        Slot *slot = &map->slots[i & (map->capacity - 1)];
        if (slot->hash == 0 || (slot->hash == hash && str_equal(slot->key, key)))
            return slot;
    }
}

void text_map_reserve(TextMap *map, size_t count) {
    if (count * 2 <= map->capacity)
        return;
    TextMap old = *map;
    map->capacity = (size_t)1 << log2_up(count * 2);
    map->slots = NEW_ARRAY(Slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].hash != 0)
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

uint32_t *text_map_entry(TextMap *map, Str key) {
    text_map_reserve(map, map->count + 1);
    uint32_t hash = hash_key(key);
    Slot *slot = find_slot(map, key, hash);
    if (slot->hash == 0) {
        *slot = (Slot){.key = key, .hash = hash};
        map->count++;
    }
    return &slot->value;
}

uint32_t text_map_get(const TextMap *map, Str key) {
    return map->count ? find_slot(map, key, hash_key(key))->value : 0;
}
