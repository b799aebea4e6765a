#include "layout/member_order.h"

#include "scan/constructors.h"

#include <stdlib.h>

// Members sort by rank, then by name if they have one, and otherwise keep their order.
typedef struct {
    uint64_t rank;
    const char *name;
    size_t position;
    InputSection *section;
} SortKey;

typedef void KeyMaker(const Link *link, SortKey *key);

static int compare_keys(const void *left, const void *right) {
    const SortKey *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    int order = a->name && b->name ? strcmp(a->name, b->name) : 0;
    return order ? order : a->position < b->position ? -1 : 1;
}

static void sort_members(const Link *link, Members members, KeyMaker *make_key) {
    if (members.count < 2)
        return;
    SortKey *keys = NEW_ARRAY(SortKey, members.count);
    for (size_t i = 0; i < members.count; i++) {
        keys[i] = (SortKey){.position = i, .section = members.items[i]};
        make_key(link, &keys[i]);
    }
    qsort(keys, members.count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < members.count; i++)
        members.items[i] = keys[i].section;
}

static void by_priority(const Link *link, SortKey *key) {
    const char *name = section_name(link, key->section);
    key->rank = constructor_priority(name);
    key->name = key->rank == NO_PRIORITY ? NULL : name;
}

void order_members(const Link *link, Layout *layout) {
    sort_members(link, layout->outputs[OUT_INIT_ARRAY].members, by_priority);
    sort_members(link, layout->outputs[OUT_FINI_ARRAY].members, by_priority);
}
