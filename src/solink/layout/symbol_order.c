#include "layout/symbol_order.h"

#include "parallel.h"
#include "resolve/bindings.h"
#include "sort.h"
#include "text_map.h"

typedef struct {
    const Link *link;
    Layout *layout;
    TextMap rank_of_name;  // the length of the list for its first name, down to 1 for its last
    _Atomic uint32_t **of; // by object, then by place among its sections: the highest rank of a symbol in it
} Ranking;

// NULL for a section that the linker made.
static _Atomic uint32_t *rank_of(const Ranking *ranking, const InputSection *section) {
    const ObjectSections *sections = &ranking->link->sections->of[section->object];
    size_t place = ((uintptr_t)section - (uintptr_t)sections->items) / sizeof *section;
    return place < sections->count ? &ranking->of[section->object][place] : NULL;
}

// After folding, a symbol may lie in a section of another object.
static void rank_task(void *context, size_t object) {
    const Ranking *ranking = context;
    const Link *link = ranking->link;
    const Unit *unit = object_unit(link->resolution, object);
    for (uint32_t id = link->bindings->of[object].first; id < link->bindings->of[object].end; id++) {
        const Binding *binding = &link->bindings->symbols[id];
        if (!binding->section || binding->type == STT_SECTION || (binding->flags & BINDING_EXTERNAL))
            continue;
        Str name = binding->name ? name_text(link->resolution, binding->name)
                                 : str_of(unit_symbol_name(unit, binding->entry.index));
        uint32_t rank = text_map_get(&ranking->rank_of_name, name), seen = 0;
        _Atomic uint32_t *highest = rank ? rank_of(ranking, binding->section) : NULL;
        while (highest && seen < rank && !atomic_compare_exchange_weak(highest, &seen, rank))
            continue;
    }
}

// Where the order of the members says what runs when, a profile must not change it.
static bool has_fixed_order(uint32_t output) {
    return output == OUT_INIT || output == OUT_FINI || output == OUT_EH_FRAME ||
           (output >= OUT_PREINIT_ARRAY && output <= OUT_DTORS);
}

static void reorder_task(void *context, size_t output) {
    const Ranking *ranking = context;
    Members *members = &ranking->layout->outputs[output].members;
    if (members->count < 2 || has_fixed_order((uint32_t)output))
        return;
    uint64_t *keys = NEW_ARRAY(uint64_t, members->count);
    for (size_t i = 0; i < members->count; i++) {
        const _Atomic uint32_t *rank = rank_of(ranking, members->items[i]);
        keys[i] = (uint64_t)(UINT32_MAX - (rank ? *rank : 0)) << 32 | i;
    }
    radix_sort(keys, members->count, 32);
    InputSection **sorted = NEW_ARRAY(InputSection *, members->count);
    for (size_t i = 0; i < members->count; i++)
        sorted[i] = members->items[(uint32_t)keys[i]];
    members->items = sorted;
}

void order_by_symbols(const Link *link, Layout *layout) {
    const TextList *names = &link->options->layout.symbol_order;
    size_t object_count = link->resolution->objects.count;
    Ranking ranking = {link, layout, .of = NEW_ARRAY(_Atomic uint32_t *, object_count)};
    text_map_reserve(&ranking.rank_of_name, names->count);
    for (size_t rank = 1; rank <= names->count; rank++)
        *text_map_entry(&ranking.rank_of_name, str_of(names->items[names->count - rank])) = (uint32_t)rank;
    for (size_t object = 0; object < object_count; object++)
        ranking.of[object] = NEW_ARRAY(_Atomic uint32_t, link->sections->of[object].count);
    parallel_for(object_count, rank_task, &ranking);
    parallel_for(layout->output_count, reorder_task, &ranking);
}
