// The relocations that the loader applies.
//
// .rela.dyn starts with the relative ones, which the loader does in a tight loop; the rest are sorted by symbol, since
// it remembers its last lookup. .rela.plt ends with those for ifuncs, whose resolvers may need all others done.
// With -z pack-relative-relocs, the relative ones at aligned places go to .relr.dyn instead.
#pragma once

#include "scan/needs.h"

typedef struct {
    const DynamicSites *sites;
    uint64_t first_relative; // in .rela.dyn
    uint32_t relative_count, packed_count, ifunc_count;
} SiteList;

typedef struct DynamicRelocations {
    VECTOR(SiteList) lists;
    uint64_t relative_count, packed_count, ifunc_count, other_count;
} DynamicRelocations;

DynamicRelocations *plan_dynamic_relocations(const Link *link);

// The addresses that .relr.dyn is to hold, in no order; there are `packed_count`.
uint64_t *list_packed_addresses(const Link *link);
