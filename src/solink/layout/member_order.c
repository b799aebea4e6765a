#include "layout/member_order.h"

#include "layout/symbol_order.h"
#include "scan/constructors.h"
#include "sort.h"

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

static void by_name(const Link *link, SortKey *key) {
    key->name = section_name(link, key->section);
}

// Each part of .text is sorted by itself, and common symbols follow the sections.
static void by_options(const Link *link, SortKey *key) {
    const LayoutOptions *options = &link->options->layout;
    const InputSection *section = key->section;
    bool is_common = section->index == 0;
    unsigned rising = section->alignment_log2, falling = UINT8_MAX - rising, within = 0;
    if (is_common && options->sort_common != COMMON_UNSORTED)
        within = options->sort_common == COMMON_ASCENDING ? rising : falling;
    else if (options->sort_sections == SORT_BY_ALIGNMENT)
        within = falling;
    else if (options->sort_sections == SORT_BY_NAME)
        by_name(link, key);
    key->rank = (unsigned)(is_common ? PART_COUNT : section->part) << 8 | within;
}

// The outputs that GNU ld fills by wildcards, and whose order no program relies on.
static void sort_by_options(const Link *link, Layout *layout) {
    static const uint8_t sortable[] = {OUT_TEXT, OUT_RODATA, OUT_EXCEPT_TABLE, OUT_TDATA, OUT_DATA_REL_RO,
                                       OUT_DATA, OUT_SDATA,  OUT_LRODATA,      OUT_LDATA, OUT_TBSS,
                                       OUT_SBSS, OUT_BSS,    OUT_LBSS};
    const LayoutOptions *options = &link->options->layout;
    for (size_t i = 0; i < COUNT_OF(sortable); i++)
        if (options->sort_sections != SORT_NONE ||
            (options->sort_common != COMMON_UNSORTED && standard_outputs[sortable[i]].type == SHT_NOBITS))
            sort_members(link, layout->outputs[sortable[i]].members, by_options);
}

static size_t start_of_part(Members text, SectionPart part) {
    return FIRST_WHERE(i, text.count, text.items[i]->part >= part);
}

static Members members_of_part(Members text, SectionPart part) {
    size_t first = start_of_part(text, part);
    return (Members){text.items + first, start_of_part(text, part + 1) - first};
}

void order_members(const Link *link, Layout *layout) {
    sort_members(link, layout->outputs[OUT_INIT_ARRAY].members, by_priority);
    sort_members(link, layout->outputs[OUT_FINI_ARRAY].members, by_priority);
    sort_by_options(link, layout);
    sort_members(link, members_of_part(layout->outputs[OUT_TEXT].members, PART_SORTED), by_name);
    if (link->options->layout.symbol_order.count != 0)
        order_by_symbols(link, layout);
}
