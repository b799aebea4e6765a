// Growing arrays in the arena. A zeroed vector is empty.
#pragma once

#include "arena.h"

#define VECTOR(Type)     \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }

typedef VECTOR(const char *) TextList;
typedef VECTOR(uint32_t) IdList;

// Returns a larger copy of `items`, and updates `capacity`.
void *vector_grow(const void *items, size_t *capacity, size_t item_size);

// Appends a value. `vector` is evaluated more than once.
#define PUSH(vector, ...)                                                                                          \
    do {                                                                                                           \
        if (UNLIKELY((vector).count == (vector).capacity))                                                         \
            (vector).items = vector_grow((vector).items, &(vector).capacity, sizeof(__typeof__(*(vector).items))); \
        (vector).items[(vector).count] = (__VA_ARGS__);                                                            \
        (vector).count++;                                                                                          \
    } while (0)

// qsort, which must not be given the NULL of an empty vector. The caller includes <stdlib.h>.
#define SORT(vector, compare) \
    ((vector).count > 1 ? qsort((vector).items, (vector).count, sizeof(*(vector).items), compare) : (void)0)

// Points `item` at each element of anything that has `items` and `count`. The vector must not grow meanwhile.
#define FOR_EACH(item, vector) \
    for (__typeof__(&*(vector).items) item = (vector).items; item && item != (vector).items + (vector).count; item++)
