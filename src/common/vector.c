#include "vector.h"

enum { FIRST_CAPACITY = 8 };

void *vector_grow(const void *items, size_t *capacity, size_t item_size) {
    size_t size = *capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    return arena_copy(items, size, *capacity * item_size);
}
