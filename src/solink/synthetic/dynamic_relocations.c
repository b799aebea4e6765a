#include "synthetic/dynamic_relocations.h"

#include "layout/addresses.h"
#include "parallel.h"
#include "sort.h"
#include "synthetic/copies.h"
#include "synthetic/dynamic_symbols.h"
#include "synthetic/generated.h"

enum { RELOCATIONS_PER_PART = OUTPUT_PIECE / sizeof(ElfRela) };

// Where a site goes.
typedef enum { TO_RELATIVES, TO_PACKED, TO_IFUNCS, TO_OTHERS } Table;

// An ifunc whose PLT entry stands as its address is, to a pointer, an ordinary local symbol.
static ALWAYS_INLINE Table table_for(const Link *link, const DynamicSites *sites, const SiteRun *run,
                                     const ElfRela *site) {
    if (run->kind != DYNAMIC_RELATIVE && run->kind != DYNAMIC_IFUNC)
        return TO_OTHERS;
    if (run->kind == DYNAMIC_IFUNC && !(needs_of(link->needs, site_symbol(sites, site)) & NEEDS_CANONICAL_PLT))
        return TO_IFUNCS;
    const InputSection *section = run->section;
    bool is_packed =
        link->options->dynamic.pack_relative && site->offset % 8 == 0 &&
        (!section || (section->alignment_log2 >= 3 && !(section->flags & SHF_EXECINSTR))); // code may shrink
    return is_packed ? TO_PACKED : TO_RELATIVES;
}

static ALWAYS_INLINE uint64_t site_address(const Link *link, const SiteRun *run, const ElfRela *site) {
    return run->section ? address_in_section(run->section, site->offset) : output_address(link, OUT_GOT) + site->offset;
}

typedef struct {
    const Link *link;
    SiteList *lists;
} Counting;

static void count_task(void *context, size_t index) {
    const Link *link = ((const Counting *)context)->link;
    SiteList *list = &((const Counting *)context)->lists[index];
    if (!link->options->dynamic.pack_relative && list->sites->ifunc_count == 0) {
        list->relative_count = list->sites->relative_count;
        return;
    }
    FOR_EACH (run, list->sites->runs) {
        FOR_EACH (site, *run) {
            Table table = table_for(link, list->sites, run, site);
            list->relative_count += table == TO_RELATIVES;
            list->packed_count += table == TO_PACKED;
            list->ifunc_count += table == TO_IFUNCS;
        }
    }
}

DynamicRelocations *plan_dynamic_relocations(const Link *link) {
    DynamicRelocations *result = NEW(DynamicRelocations);
    for (size_t i = 0; i < link->resolution->objects.count; i++)
        if (link->needs->sites[i].count != 0)
            PUSH(result->lists, (SiteList){.sites = &link->needs->sites[i]});
    PUSH(result->lists, (SiteList){.sites = &link->slots->got_sites});
    PUSH(result->lists, (SiteList){.sites = &link->copies->sites});
    parallel_for(result->lists.count, count_task, &(Counting){link, result->lists.items});
    FOR_EACH (list, result->lists) {
        list->first_relative = result->relative_count;
        result->relative_count += list->relative_count;
        result->packed_count += list->packed_count;
        result->ifunc_count += list->ifunc_count;
        result->other_count += list->sites->count - list->relative_count - list->packed_count - list->ifunc_count;
    }
    return result;
}

uint64_t *list_packed_addresses(const Link *link) {
    uint64_t *addresses = NEW_ARRAY(uint64_t, link->dynamic_relocations->packed_count), *next = addresses;
    FOR_EACH (list, link->dynamic_relocations->lists)
        FOR_EACH (run, list->sites->runs)
            FOR_EACH (site, *run)
                if (table_for(link, list->sites, run, site) == TO_PACKED)
                    *next++ = site_address(link, run, site);
    return addresses;
}

static ALWAYS_INLINE ElfRela relocation_for(const Link *link, DynamicKind kind, uint64_t address, uint32_t id,
                                            int64_t addend) {
    ElfRela relocation = {address, link->target->dynamic_types[kind], 0, addend};
    const Place *place = &link->slots->places[id];
    if (kind == DYNAMIC_RELATIVE)
        relocation.addend = (int64_t)symbol_value(link, id, addend);
    else if (kind == DYNAMIC_IFUNC)
        relocation.addend += (int64_t)definition_address(link, id);
    else if (is_import(place->reach))
        relocation.symbol = link->dynamic_symbols->index_of[id];
    else if (kind != DYNAMIC_TLS_MODULE) // the output's own TLS needs no lookup
        relocation.addend = (int64_t)(place->address - link->layout->tls.address);
    return relocation;
}

// Writes those of `sites` that go to `table`, and returns their end.
static ALWAYS_INLINE ElfRela *write_sites(const Link *link, const DynamicSites *sites, Table table, ElfRela *output) {
    FOR_EACH (run, sites->runs) {
        if (table == TO_OTHERS && run->kind == DYNAMIC_RELATIVE)
            continue;
        DynamicKind kind = table == TO_RELATIVES ? DYNAMIC_RELATIVE : run->kind;
        FOR_EACH (site, *run)
            if (table_for(link, sites, run, site) == table)
                *output++ =
                    relocation_for(link, kind, site_address(link, run, site), site_symbol(sites, site), site->addend);
    }
    return output;
}

static void write_others(const Link *link, ElfRela *output) {
    size_t count = link->dynamic_relocations->other_count;
    ElfRela *unsorted = NEW_ARRAY(ElfRela, count), *next = unsorted;
    FOR_EACH (list, link->dynamic_relocations->lists)
        next = write_sites(link, list->sites, TO_OTHERS, next);
    uint64_t *order = NEW_ARRAY(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint64_t)unsorted[i].symbol << 32 | i;
    radix_sort(order, count, 32);
    for (size_t i = 0; i < count; i++)
        output[i] = unsorted[(uint32_t)order[i]];
}

static uint64_t dynamic_size(const Link *link) {
    return (link->dynamic_relocations->relative_count + link->dynamic_relocations->other_count) * sizeof(ElfRela);
}

static size_t dynamic_part_count(const Link *link) {
    return 1 + divide_up(link->dynamic_relocations->relative_count, RELOCATIONS_PER_PART);
}

static size_t first_list_of(const DynamicRelocations *all, size_t part) {
    return FIRST_WHERE(i, all->lists.count, all->lists.items[i].first_relative >= part * RELOCATIONS_PER_PART);
}

static ElfRela *draft_relocations(Draft *draft, uint64_t first, uint64_t count) {
    return draft_part(draft, OUT_RELA_DYN, first * sizeof(ElfRela), count * sizeof(ElfRela));
}

static void write_dynamic(const Link *link, Draft *draft, size_t part) {
    const DynamicRelocations *all = link->dynamic_relocations;
    if (part == 0) {
        write_others(link, draft_relocations(draft, all->relative_count, all->other_count));
        return;
    }
    Range range = {first_list_of(all, part - 1), first_list_of(all, part)};
    if (range.begin == range.end)
        return;
    const SiteList *first = &all->lists.items[range.begin], *last = &all->lists.items[range.end - 1];
    ElfRela *output = draft_relocations(draft, first->first_relative,
                                        last->first_relative + last->relative_count - first->first_relative);
    for (size_t i = range.begin; i < range.end; i++)
        output = write_sites(link, all->lists.items[i].sites, TO_RELATIVES, output);
}

static uint64_t plt_size(const Link *link) {
    return (link->slots->plt.count + link->dynamic_relocations->ifunc_count) * sizeof(ElfRela);
}

static void write_plt(const Link *link, uint8_t *contents) {
    ElfRela *output = (ElfRela *)contents;
    for (uint32_t i = 0; i < link->slots->plt.count; i++)
        *output++ = relocation_for(link, i < link->slots->lazy_count ? DYNAMIC_JUMP_SLOT : DYNAMIC_IFUNC,
                                   plt_slot_address(link, i), link->slots->plt.items[i], 0);
    FOR_EACH (list, link->dynamic_relocations->lists)
        if (list->ifunc_count != 0)
            output = write_sites(link, list->sites, TO_IFUNCS, output);
}

// The section that the relocations apply to, if there is only one.
static uint32_t plt_target(const Link *link) {
    return link->dynamic_relocations->ifunc_count == 0 ? link->layout->outputs[OUT_GOT_PLT].index : 0;
}

const Generator dynamic_relocations_generator = {dynamic_size, NULL, write_dynamic, dynamic_part_count};
const Generator plt_relocations_generator = {plt_size, write_plt, .info = plt_target};
