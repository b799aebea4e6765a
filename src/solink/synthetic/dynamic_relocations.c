#include "synthetic/dynamic_relocations.h"

#include "layout/addresses.h"
#include "parallel.h"
#include "sort.h"
#include "synthetic/copies.h"
#include "synthetic/dynamic_symbols.h"
#include "synthetic/generated.h"

enum { RELOCATIONS_PER_PART = OUTPUT_PIECE / sizeof(ElfRela) };

// An ifunc whose PLT entry stands as its address is, to a pointer, an ordinary local symbol.
static DynamicKind final_kind(const Link *link, const DynamicSite *site) {
    bool is_canonical =
        UNLIKELY(site->kind == DYNAMIC_IFUNC) && (needs_of(link->needs, site->symbol) & NEEDS_CANONICAL_PLT);
    return is_canonical ? DYNAMIC_RELATIVE : site->kind;
}

bool is_packed(const Link *link, const DynamicSite *site) {
    return link->options->dynamic.pack_relative && final_kind(link, site) == DYNAMIC_RELATIVE &&
           site->offset % 8 == 0 &&
           (!site->section ||
            (site->section->alignment_log2 >= 3 && !(site->section->flags & SHF_EXECINSTR))); // code may shrink
}

uint64_t site_address(const Link *link, const DynamicSite *site) {
    if (site->section && UNLIKELY(site->section->kind == SECTION_SHRUNK))
        return selected_address(site->section, site->offset);
    return (site->section ? site->section->address : output_address(link, OUT_GOT)) + site->offset;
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
    FOR_EACH (site, list->sites->list) {
        list->packed_count += is_packed(link, site);
        list->relative_count += final_kind(link, site) == DYNAMIC_RELATIVE && !is_packed(link, site);
        list->ifunc_count += final_kind(link, site) == DYNAMIC_IFUNC;
    }
}

DynamicRelocations *plan_dynamic_relocations(const Link *link) {
    DynamicRelocations *result = NEW(DynamicRelocations);
    for (size_t i = 0; i < link->resolution->objects.count; i++)
        if (link->needs->sites[i].list.count != 0)
            PUSH(result->lists, (SiteList){.sites = &link->needs->sites[i]});
    PUSH(result->lists, (SiteList){.sites = &link->slots->got_sites});
    PUSH(result->lists, (SiteList){.sites = &link->copies->sites});
    parallel_for(result->lists.count, count_task, &(Counting){link, result->lists.items});
    FOR_EACH (list, result->lists) {
        list->first_relative = result->relative_count;
        result->relative_count += list->relative_count;
        result->packed_count += list->packed_count;
        result->ifunc_count += list->ifunc_count;
        result->other_count += list->sites->list.count - list->relative_count - list->packed_count - list->ifunc_count;
    }
    return result;
}

static ElfRela relocation_for(const Link *link, const DynamicSite *site, DynamicKind kind) {
    ElfRela relocation = {site_address(link, site), link->target->dynamic_types[kind], 0, site->addend};
    const Place *place = &link->slots->places[site->symbol];
    if (kind == DYNAMIC_RELATIVE)
        relocation.addend = (int64_t)symbol_value(link, site->symbol, site->addend);
    else if (kind == DYNAMIC_IFUNC)
        relocation.addend += (int64_t)definition_address(link, site->symbol);
    else if (is_import(place->reach))
        relocation.symbol = link->dynamic_symbols->index_of[site->symbol];
    else if (kind != DYNAMIC_TLS_MODULE) // the output's own TLS needs no lookup
        relocation.addend = (int64_t)(place->address - link->layout->tls.address);
    return relocation;
}

static void write_others(const Link *link, ElfRela *output) {
    size_t count = link->dynamic_relocations->other_count, next = 0;
    ElfRela *unsorted = NEW_ARRAY(ElfRela, count);
    uint64_t *order = NEW_ARRAY(uint64_t, count);
    FOR_EACH (list, link->dynamic_relocations->lists) {
        FOR_EACH (site, list->sites->list) {
            if (site->kind == DYNAMIC_RELATIVE || site->kind == DYNAMIC_IFUNC)
                continue;
            unsorted[next] = relocation_for(link, site, site->kind);
            order[next] = (uint64_t)unsorted[next].symbol << 32 | next;
            next++;
        }
    }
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
        FOR_EACH (site, all->lists.items[i].sites->list)
            if (final_kind(link, site) == DYNAMIC_RELATIVE && !is_packed(link, site))
                *output++ = relocation_for(link, site, DYNAMIC_RELATIVE);
}

static uint64_t plt_size(const Link *link) {
    return (link->slots->plt.count + link->dynamic_relocations->ifunc_count) * sizeof(ElfRela);
}

static void write_plt(const Link *link, uint8_t *contents) {
    ElfRela *output = (ElfRela *)contents;
    for (uint32_t i = 0; i < link->slots->plt.count; i++) {
        DynamicSite slot = {NULL, plt_slot_address(link, i) - output_address(link, OUT_GOT), 0,
                            link->slots->plt.items[i], 0};
        *output++ = relocation_for(link, &slot, i < link->slots->lazy_count ? DYNAMIC_JUMP_SLOT : DYNAMIC_IFUNC);
    }
    FOR_EACH (list, link->dynamic_relocations->lists)
        for (size_t i = 0; list->ifunc_count != 0 && i < list->sites->list.count; i++)
            if (final_kind(link, &list->sites->list.items[i]) == DYNAMIC_IFUNC)
                *output++ = relocation_for(link, &list->sites->list.items[i], DYNAMIC_IFUNC);
}

// The section that the relocations apply to, if there is only one.
static uint32_t plt_target(const Link *link) {
    return link->dynamic_relocations->ifunc_count == 0 ? link->layout->outputs[OUT_GOT_PLT].index : 0;
}

const Generator dynamic_relocations_generator = {dynamic_size, NULL, write_dynamic, dynamic_part_count};
const Generator plt_relocations_generator = {plt_size, write_plt, .info = plt_target};
