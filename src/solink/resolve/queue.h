// A binary heap, which gives up its least value first. A zeroed one is empty.
#pragma once

#include "vector.h"

typedef VECTOR(uint64_t) Queue;

static inline void queue_push(Queue *queue, uint64_t value) {
    PUSH(*queue, value);
    size_t at = queue->count - 1;
    for (; at > 0 && queue->items[(at - 1) / 2] > value; at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = value;
}

static inline uint64_t queue_pop(Queue *queue) {
    uint64_t *items = queue->items, least = items[0], moved = items[--queue->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && items[child + 1] < items[child];
        if (items[child] >= moved)
            break;
        items[at] = items[child];
    }
    items[at] = moved;
    return least;
}
