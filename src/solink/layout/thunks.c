#include "layout/thunks.h"

#include "layout/addresses.h"
#include "parallel.h"
#include "sort.h"
#include "synthetic/thunk_symbols.h"

#include <stdlib.h>

typedef struct {
    const Link *link;
    ThunkRequests *requests; // by object
    uint64_t reach;          // a branch that must go further asks for a thunk
    bool needs_landings;
} Search;

static Island *new_island(const Link *link, uint32_t output, Thunks *thunks) {
    Island *island = NEW(Island);
    island->section = (InputSection){.island = island,
                                     .object = (uint32_t)link->resolution->objects.count - 1,
                                     .output = output,
                                     .flags = SHF_ALLOC | SHF_EXECINSTR,
                                     .kind = SECTION_THUNKS,
                                     .part = PART_ORDINARY,
                                     .is_live = true};
    PUSH(thunks->islands, island);
    return island;
}

// One ends each output section, and others stand at half a branch's reach. That leaves them room to grow.
static void insert_islands(const Link *link, uint32_t number, OutputSection *output, Thunks *thunks) {
    VECTOR(InputSection *) members = {0};
    uint64_t previous = output->header.address;
    FOR_EACH (member, output->members) {
        if ((*member)->address + (*member)->size - previous > link->target->thunks->reach / 2) {
            Island *island = new_island(link, number, thunks);
            island->section.address = previous = (*member)->address;
            PUSH(members, &island->section);
        }
        PUSH(members, *member);
    }
    Island *last = new_island(link, number, thunks);
    last->section.address = output->header.address + output->header.size;
    last->is_last = true;
    PUSH(members, &last->section);
    output->members = (Members){members.items, members.count};
}

static int compare_islands(const void *left, const void *right) {
    const InputSection *a = &(*(Island *const *)left)->section, *b = &(*(Island *const *)right)->section;
    return (a->address > b->address) - (a->address < b->address);
}

static Thunks *make_islands(const Link *link, Layout *layout) {
    Thunks *thunks = NEW(Thunks);
    FOR_EACH (number, layout->order) {
        OutputSection *output = &layout->outputs[*number];
        if (output->is_present && output->members.count != 0 && output->header.type != SHT_NOBITS &&
            (output->header.flags & SHF_ALLOC) && (output->header.flags & SHF_EXECINSTR))
            insert_islands(link, *number, output, thunks);
    }
    qsort(thunks->islands.items, thunks->islands.count, sizeof(Island *), compare_islands);
    return thunks;
}

// The next island, unless the code is in a section so large that the one before it is a better choice.
static Island *island_for(const Link *link, uint64_t address) {
    const Thunks *thunks = link->layout->thunks;
    size_t low = FIRST_WHERE(i, thunks->islands.count - 1, thunks->islands.items[i]->section.address > address);
    Island **next = &thunks->islands.items[low];
    uint64_t ahead = (*next)->section.address - address;
    bool is_too_far = (*next)->section.address > address && ahead > link->target->thunks->reach / 4 * 3;
    return is_too_far && low != 0 && address - next[-1]->section.address < ahead ? next[-1] : *next;
}

static Str identity(const Thunk *thunk) {
    return (Str){(const char *)thunk, sizeof *thunk};
}

uint64_t find_thunk(const Link *link, uint64_t address, const Thunk *thunk) {
    if (!link->layout->thunks)
        return 0;
    const Island *island = island_for(link, address);
    uint64_t number = intern_find(&island->numbers, identity(thunk));
    return number == NOT_INTERNED ? 0 : island->section.address + (number - 1) * link->target->thunks->size;
}

uint64_t branch_destination(const Link *link, uint32_t symbol, int64_t addend) {
    uint32_t entry = link->slots->places[symbol].plt;
    return entry != 0 ? plt_entry_address(link, entry - 1) + (uint64_t)addend : symbol_value(link, symbol, addend);
}

static void admit_task(void *context, size_t index) {
    Island *island = ((Thunks *)context)->islands.items[index];
    FOR_EACH (thunk, island->requested)
        if (intern(&island->numbers, identity(*thunk)) > island->thunks.count)
            PUSH(island->thunks, *thunk);
    island->requested.count = 0;
}

// Code that moves by whole periods keeps the faults that it has, and gets no new ones.
static void measure_islands(const ThunkRules *rules, Thunks *thunks) {
    thunks->count = 0;
    FOR_EACH (island, thunks->islands) {
        InputSection *section = &(*island)->section;
        thunks->count += (*island)->thunks.count;
        section->size = align_up((*island)->thunks.count * rules->size, (*island)->is_last ? 1 : rules->fault_period);
        section->alignment_log2 = section->size != 0 ? rules->alignment_log2 : 0;
    }
}

static bool grant(const Link *link, Layout *layout, const ThunkRequests *requests) {
    for (size_t object = 0; object < link->resolution->objects.count; object++) {
        FOR_EACH (request, requests[object]) {
            if (!layout->thunks)
                layout->thunks = make_islands(link, layout);
            Island *island = island_for(link, request->user);
            PUSH(island->requested, &request->thunk);
        }
    }
    Thunks *thunks = layout->thunks;
    if (!thunks)
        return false;
    size_t old_count = thunks->count;
    parallel_for(thunks->islands.count, admit_task, thunks);
    measure_islands(link->target->thunks, thunks);
    if (thunks->count == old_count)
        return false;
    thunks->symbols = count_thunk_symbols(link);
    return true;
}

static void detour_task(void *context, size_t object) {
    const Search *search = context;
    search->link->target->thunks->find_detours(search->link, (uint32_t)object, &search->requests[object]);
}

static void list_detours(const ThunkRules *rules, Thunks *thunks) {
    VECTOR(uint64_t) detoured = {0};
    FOR_EACH (island, thunks->islands)
        FOR_EACH (thunk, (*island)->thunks)
            if ((*thunk)->kind == THUNK_DETOUR)
                PUSH(detoured, detoured_address(*thunk));
    radix_sort(detoured.items, detoured.count, 0);
    thunks->detoured = detoured.items;
    thunks->detour_count = detoured.count;
    thunks->detours = NEW_ARRAY(uint64_t, detoured.count);
    FOR_EACH (island, thunks->islands)
        for (size_t i = 0; i < (*island)->thunks.count; i++)
            if ((*island)->thunks.items[i]->kind == THUNK_DETOUR)
                thunks->detours[lower_bound(detoured.items, detoured.count,
                                            detoured_address((*island)->thunks.items[i]))] =
                    (*island)->section.address + i * rules->size;
}

bool add_detours(const Link *link, Layout *layout) {
    const ThunkRules *rules = link->target->thunks;
    if (!rules || !rules->needs_detours(link->options))
        return false;
    Search search = {link, NEW_ARRAY(ThunkRequests, link->resolution->objects.count)};
    parallel_for(link->resolution->objects.count, detour_task, &search);
    if (grant(link, layout, search.requests))
        return true;
    if (layout->thunks)
        list_detours(rules, layout->thunks);
    return false;
}

static void request(const Link *link, uint64_t user, Thunk thunk, ThunkRequests *requests) {
    if (find_thunk(link, user, &thunk) == 0)
        PUSH(*requests, (ThunkRequest){user, thunk});
}

static void find_far_branches(const Search *search, const InputSection *section, ThunkRequests *requests) {
    const Link *link = search->link;
    const uint32_t *ids = link->bindings->of[section->object].ids;
    for (const ElfRela *branch = section->relocations; branch != section->relocations + section->relocation_count;
         branch++) {
        if (!relocation_type(link->target, branch->type)->may_use_thunk)
            continue;
        uint32_t id = ids[branch->symbol];
        const Place *place = &link->slots->places[id];
        uint64_t here = section->address + branch->offset, destination = branch_destination(link, id, branch->addend);
        if (destination - here + search->reach < 2 * search->reach || place->reach == REACH_ZERO)
            continue;
        request(link, here, (Thunk){THUNK_FAR_JUMP, id, branch->addend}, requests);
        const InputSection *code = link->bindings->symbols[id].section;
        if (search->needs_landings && place->plt == 0 && code && (code->flags & SHF_EXECINSTR))
            request(link, destination, (Thunk){THUNK_LANDING, id, branch->addend}, requests);
    }
}

static void far_jump_task(void *context, size_t object) {
    const Search *search = context;
    FOR_EACH (section, search->link->sections->of[object])
        if (is_live_code(section) && section->relocation_count != 0)
            find_far_branches(search, section, &search->requests[object]);
}

static bool may_have_far_branches(const Link *link) {
    uint64_t lowest = UINT64_MAX, highest = 0;
    FOR_EACH (segment, link->layout->image.segments) {
        if (segment->type == PT_LOAD) {
            lowest = min_u64(lowest, segment->address);
            highest = max_u64(highest, segment->address + segment->memory_size);
        }
    }
    FOR_EACH (id, link->needs->needy)
        if (link->bindings->reach[*id] == REACH_ABSOLUTE)
            return true;
    return highest - lowest >= link->target->thunks->reach;
}

bool add_far_jumps(const Link *link, Layout *layout) {
    const ThunkRules *rules = link->target->thunks;
    if (!rules || !may_have_far_branches(link))
        return false;
    // The first round allows for the room that its thunks will take, so that the second seldom finds more to do.
    uint64_t allowance = layout->has_sought_far_branches ? 0 : rules->reach / 64;
    layout->has_sought_far_branches = true;
    Search search = {link, NEW_ARRAY(ThunkRequests, link->resolution->objects.count), rules->reach - allowance,
                     rules->needs_landings(link)};
    parallel_for(link->resolution->objects.count, far_jump_task, &search);
    return grant(link, layout, search.requests);
}
