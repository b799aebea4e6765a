#include "output/thunk_writer.h"

#include "diag.h"
#include "sort.h"

#include <inttypes.h>

static void report_unreachable(uint64_t from, uint64_t to) {
    diag_error("no thunk can reach from 0x%" PRIx64 " to 0x%" PRIx64 ": the distance is out of range", from, to);
}

// Another task writes the instruction's section, so it is relocated again here.
static void copy_instruction(Patch patch, const Thunk *thunk, uint8_t *output) {
    const Link *link = patch.link;
    const InputSection *section = patch.section = thunk->section;
    patch.begin = (uint64_t)thunk->offset;
    patch.end = patch.begin + link->target->thunks->branch_size;
    patch.output = memcpy(output, section->data + patch.begin, patch.end - patch.begin);
    patch.address = section->address + patch.begin;
    patch.relocations = thunk->relocation;
    patch.count = 1;
    patch.ids = link->bindings->of[section->object].ids;
    patch.symbol_count = object_unit(link->resolution, section->object)->symbols.count;
    if (thunk->relocation)
        link->target->relocate(&patch);
}

static void write_thunk(const Patch *shared, const Thunk *thunk, uint8_t *code, uint64_t address) {
    const Link *link = shared->link;
    const ThunkRules *rules = link->target->thunks;
    uint64_t destination = thunk->kind == THUNK_DETOUR ? detoured_address(thunk) + rules->branch_size
                                                       : branch_destination(link, thunk->symbol, thunk->offset);
    bool reaches;
    if (thunk->kind == THUNK_DETOUR) {
        copy_instruction(*shared, thunk, code);
        reaches = rules->write_branch(code + rules->branch_size, address + rules->branch_size, destination);
    } else if (thunk->kind == THUNK_LANDING) {
        reaches = rules->write_landing(code, address, destination);
    } else {
        uint64_t landing = find_thunk(link, destination, &(Thunk){THUNK_LANDING, thunk->symbol, thunk->offset});
        reaches = rules->write_far_jump(link, code, address, landing ? landing : destination);
    }
    if (!reaches)
        report_unreachable(address, destination);
}

void write_island(const Patch *shared, const Island *island, uint8_t *output) {
    size_t size = shared->link->target->thunks->size;
    for (size_t i = 0; i < island->thunks.count; i++)
        write_thunk(shared, island->thunks.items[i], output + i * size, island->section.address + i * size);
}

void write_detour_branches(const Link *link, uint64_t begin, uint64_t end, uint8_t *output) {
    const Thunks *thunks = link->layout->thunks;
    for (size_t i = lower_bound(thunks->detoured, thunks->detour_count, begin);
         i < thunks->detour_count && thunks->detoured[i] < end; i++)
        if (thunks->detours[i] != 0 && !link->target->thunks->write_branch(output + (thunks->detoured[i] - begin),
                                                                           thunks->detoured[i], thunks->detours[i]))
            report_unreachable(thunks->detoured[i], thunks->detours[i]);
}
