#include "synthetic/slots.h"

#include "diag.h"
#include "layout/layout.h"
#include "resolve/linker_symbols.h"

enum {
    MOST_PLT_ENTRIES = (1 << 24) - 1,
    GOT_NEEDS = NEEDS_GOT | NEEDS_TLS_OFFSET | NEEDS_TLS_PAIR | NEEDS_TLS_DESCRIPTOR
};

static void add_slot(Slots *slots, uint32_t symbol, SlotContent content) {
    PUSH(slots->got, (GotSlot){symbol, content});
}

// The slot of a relative relocation holds the address too, since a packed one has no addend.
static void add_dynamic_slot(Slots *slots, uint32_t symbol, DynamicKind kind) {
    add_made_site(&slots->got_sites, NULL, slots->got.count * sizeof(uint64_t), symbol, kind);
    add_slot(slots, symbol, kind == DYNAMIC_RELATIVE || kind == DYNAMIC_IFUNC ? SLOT_ADDRESS : SLOT_LOADER);
}

static void add_address_slot(const Link *link, Slots *slots, uint32_t id, Reach reach, unsigned needs) {
    if (is_import(reach))
        add_dynamic_slot(slots, id, DYNAMIC_GOT);
    else if (reach == REACH_IFUNC && !(needs & NEEDS_CANONICAL_PLT))
        add_dynamic_slot(slots, id, DYNAMIC_IFUNC);
    else if (is_position_independent(link->options) && reach != REACH_ABSOLUTE && reach != REACH_ZERO)
        add_dynamic_slot(slots, id, DYNAMIC_RELATIVE);
    else
        add_slot(slots, id, SLOT_ADDRESS);
}

// What __tls_get_addr takes: a module, and an offset in its block. A program is always the first module.
static void add_tls_pair(const Link *link, Slots *slots, uint32_t id, bool is_imported) {
    if (is_imported || link->options->kind == OUTPUT_SHARED)
        add_dynamic_slot(slots, id, DYNAMIC_TLS_MODULE);
    else
        add_slot(slots, id, SLOT_FIRST_MODULE);
    if (is_imported)
        add_dynamic_slot(slots, id, DYNAMIC_TLS_MODULE_OFFSET);
    else
        add_slot(slots, id, id ? SLOT_MODULE_OFFSET : SLOT_LOADER);
}

static void add_got_slots(const Link *link, Slots *slots, uint32_t id, unsigned needs) {
    Reach reach = link->bindings->reach[id];
    slots->places[id].got = (uint32_t)slots->got.count + 1;
    if (needs & NEEDS_GOT)
        add_address_slot(link, slots, id, reach, needs);
    if ((needs & NEEDS_TLS_OFFSET) && (is_import(reach) || link->options->kind == OUTPUT_SHARED))
        add_dynamic_slot(slots, id, DYNAMIC_TLS_THREAD_OFFSET);
    else if (needs & NEEDS_TLS_OFFSET)
        add_slot(slots, id, SLOT_THREAD_OFFSET);
    if (needs & NEEDS_TLS_PAIR)
        add_tls_pair(link, slots, id, is_import(reach));
    if (needs & NEEDS_TLS_DESCRIPTOR) {
        add_dynamic_slot(slots, id, DYNAMIC_TLS_DESCRIPTOR);
        add_slot(slots, id, SLOT_LOADER);
    }
}

static void add_plt_entry(Slots *slots, uint32_t id) {
    if (slots->plt.count == MOST_PLT_ENTRIES)
        diag_fatal("too many PLT entries: the limit is %d", MOST_PLT_ENTRIES);
    PUSH(slots->plt, id);
    slots->places[id].plt = (uint32_t)slots->plt.count;
}

// The mark counts on the definition, and on the declaration that the object saw.
static bool has_variant_calls(const Link *link, const Slots *slots) {
    const Resolution *resolution = link->resolution;
    unsigned marks = 0;
    for (uint32_t i = 0; link->target->variant_call_flag && i < slots->lazy_count; i++) {
        const Binding *binding = &link->bindings->symbols[slots->plt.items[i]];
        const Symbol *symbol = &resolution->symbols[binding->name];
        marks |= entry_symbol(resolution, binding->entry)->other;
        if (symbol->rank == RANK_LIBRARY)
            marks |= defining_unit(resolution, symbol)->symbols.items[symbol->definition.index].other;
    }
    return marks & link->target->variant_call_flag;
}

Slots *assign_slots(const Link *link) {
    Slots *slots = NEW(Slots);
    slots->places = NEW_ARRAY(Place, link->bindings->count);
    bool uses_got_base = link->linker_symbols->has_got_base || link->needs->output.got_base;
    if (uses_got_base && !link->target->got_base_is_got_plt)
        add_slot(slots, 0, SLOT_DYNAMIC_SECTION);
    if (link->needs->output.tls_module) {
        slots->tls_module_slot = (uint32_t)slots->got.count;
        add_tls_pair(link, slots, 0, false);
    }

    IdList ifuncs = {0};
    FOR_EACH (id, link->needs->needy) {
        unsigned needs = needs_of(link->needs, *id);
        if (needs & GOT_NEEDS)
            add_got_slots(link, slots, *id, needs);
        if ((needs & NEEDS_PLT) && link->bindings->reach[*id] == REACH_IFUNC)
            PUSH(ifuncs, *id);
        else if (needs & NEEDS_PLT)
            add_plt_entry(slots, *id);
    }
    slots->lazy_count = (uint32_t)slots->plt.count;
    FOR_EACH (id, ifuncs)
        add_plt_entry(slots, *id);

    slots->has_variant_calls = has_variant_calls(link, slots);
    slots->plt_shape = link->target->plt_shape(link);
    if (slots->lazy_count == 0)
        slots->plt_shape.header_size = 0;
    // The loader fills the reserved slots whenever there are PLT relocations, even if those are only for ifuncs.
    bool has_ifunc_sites = slots->got_sites.ifunc_count != 0;
    for (size_t i = 0; i < link->resolution->objects.count; i++)
        has_ifunc_sites |= link->needs->sites[i].ifunc_count != 0;
    if (slots->plt.count != 0 || has_ifunc_sites || (uses_got_base && link->target->got_base_is_got_plt))
        slots->got_plt_reserved = link->target->got_plt_reserved;
    return slots;
}

uint64_t plt_entry_address(const Link *link, uint32_t index) {
    PltShape shape = link->slots->plt_shape;
    return output_address(link, OUT_PLT) + shape.header_size + (uint64_t)index * shape.entry_size;
}

uint64_t plt_slot_address(const Link *link, uint32_t index) {
    return output_address(link, OUT_GOT_PLT) + ((uint64_t)link->slots->got_plt_reserved + index) * sizeof(uint64_t);
}
