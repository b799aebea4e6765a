// Slots: the GOT and PLT entries and the copies that the scan asked for, in the order of the symbols' ids.
#pragma once

#include "scan/needs.h"

// All that a relocation reads of its symbol, in a quarter of a cache line.
typedef struct Place {
    uint64_t address;   // written once layout is done; for REACH_MERGED, the offset in the input section
    uint32_t got;       // its first GOT slot, from 1; 0 if it has none
    uint32_t plt : 24;  // its PLT entry, from 1; 0 if it has none
    uint32_t reach : 7; // as in Bindings, but REACH_DISCARDED for what garbage collection removed, and REACH_MERGED for
                        // the symbol of a shrunk section too
    uint32_t is_folded : 1;
} Place;

typedef enum {
    SLOT_LOADER,
    SLOT_ADDRESS,
    SLOT_THREAD_OFFSET,
    SLOT_MODULE_OFFSET,
    SLOT_FIRST_MODULE,
    SLOT_DYNAMIC_SECTION
} SlotContent;

typedef struct {
    uint32_t symbol;
    uint32_t content; // a SlotContent
} GotSlot;

typedef struct Slots {
    Place *places; // by id
    VECTOR(GotSlot) got;
    DynamicSites got_sites;
    uint32_t tls_module_slot; // from 0
    IdList plt;               // the imports, then the ifuncs
    uint32_t lazy_count;      // of imports
    PltShape plt_shape;
    uint32_t got_plt_reserved;
    bool has_variant_calls; // an import has the target's variant_call_flag
} Slots;

Slots *assign_slots(const Link *link);

// The index in the GOT of the slot that meets one need of a symbol.
static inline uint32_t got_slot(const Link *link, uint32_t id, unsigned need) {
    unsigned before = needs_of(link->needs, id) & (need - 1);
    return link->slots->places[id].got - 1 + ((before & NEEDS_GOT) != 0) + ((before & NEEDS_TLS_OFFSET) != 0) +
           2 * ((before & NEEDS_TLS_PAIR) != 0);
}

// `index` counts from 0.
uint64_t plt_entry_address(const Link *link, uint32_t index);
uint64_t plt_slot_address(const Link *link, uint32_t index);
