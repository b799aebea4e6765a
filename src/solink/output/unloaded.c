// Nearly all of these relocations are plain 32- and 64-bit values, which need no target. Half of them name a string,
// in no order, so those are set aside and looked up in batches, whose cache misses overlap.
#include "output/unloaded.h"

enum { BATCH_SIZE = 64 };

// In these two lists a pair of zeros would be the end.
uint64_t debug_tombstone(const char *name) {
    return text_equal(name, ".debug_ranges") || text_equal(name, ".debug_loc");
}

// Two entries that claim the same code would mislead a debugger, so folded code counts as discarded. Only its lines
// stay, so that a breakpoint can be set on them.
static bool drops_folded_code(const Link *link, const InputSection *section) {
    return link->options->layout.icf != ICF_NONE && section->output != OUT_DEBUG_LINE &&
           starts_with(link->layout->outputs[section->output].name, ".debug");
}

static bool is_plain(const RelocationType *type) {
    return type->is_data & ((type->use == USE_WORD) | (type->use == USE_ABSOLUTE)) & (type->size >= 4);
}

static ALWAYS_INLINE void store(const Patch *patch, const ElfRela *relocation, uint64_t value) {
    Operands operands = {relocation, patch->output + relocation->offset};
    if (patch->types[relocation->type].size == 8) {
        store64(operands.field, value);
    } else {
        patch_check_range(patch, &operands, value, INT32_MIN, UINT32_MAX);
        store32(operands.field, value);
    }
}

static __attribute__((noinline)) void relocate_other(const Patch *patch, const ElfRela *relocation, uint64_t dead) {
    const RelocationType *type = &patch->types[relocation->type];
    Operands operands;
    Patch single = *patch;
    single.relocations = relocation;
    single.count = 1;
    if (type->is_data && type->use == USE_TLS_MODULE_OFFSET && patch_operands(patch, relocation, &operands))
        store(patch, relocation,
              operands.place->reach == REACH_DISCARDED ? dead : patch_module_offset(patch, &operands));
    else if (type->is_data && (type->use == USE_NOTHING || type->use == USE_RELATIVE || type->use == USE_ABSOLUTE))
        patch->link->target->relocate(&single);
    else if (type->use != USE_NOTHING)
        report_unsupported(patch->link, patch->section, relocation);
}

static void relocate_pieces(const Patch *patch, const ElfRela *const *relocations, size_t count) {
    const MergedSection *sections[BATCH_SIZE];
    uint64_t offsets[BATCH_SIZE];
    const uint64_t *shifts[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        uint32_t id = patch->ids[relocations[i]->symbol];
        sections[i] = patch->link->bindings->symbols[id].section->merged;
        offsets[i] = patch->places[id].address + (uint64_t)relocations[i]->addend;
        __builtin_prefetch(&sections[i]->blocks[offset_inside(sections[i], offsets[i]) / 64]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(shifts[i] = piece_shift(sections[i], offsets[i]));
    for (size_t i = 0; i < count; i++)
        store(patch, relocations[i], offsets[i] + *shifts[i]);
}

void relocate_unloaded(const Patch *shared) {
    const Patch patch = *shared;
    const uint64_t dead = debug_tombstone(patch.link->layout->outputs[patch.section->output].name);
    const bool drops_folded = drops_folded_code(patch.link, patch.section);
    const ElfRela *set_aside[BATCH_SIZE];
    size_t set_aside_count = 0;
    for (const ElfRela *relocation = patch.relocations, *end = relocation + patch.count; relocation != end;
         relocation++) {
        if (!patch_check(&patch, relocation))
            return;
        if (UNLIKELY(!is_plain(&patch.types[relocation->type]))) {
            relocate_other(shared, relocation, dead);
            continue;
        }
        const Place *place = &patch.places[patch.ids[relocation->symbol]];
        uint64_t value = place->address + (uint64_t)relocation->addend;
        store(&patch, relocation, (place->reach == REACH_DISCARDED) | (place->is_folded & drops_folded) ? dead : value);
        set_aside[set_aside_count] = relocation;
        set_aside_count += place->reach == REACH_MERGED;
        if (set_aside_count == BATCH_SIZE) {
            relocate_pieces(shared, set_aside, set_aside_count);
            set_aside_count = 0;
        }
    }
    relocate_pieces(shared, set_aside, set_aside_count);
}
