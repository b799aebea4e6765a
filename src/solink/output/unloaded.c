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
    Operands operands = {relocation, patch->output + (relocation->offset - patch->begin)};
    if (patch->types[relocation->type].size == 8) {
        store64(operands.field, value);
    } else {
        patch_check_range(patch, &operands, value, INT32_MIN, UINT32_MAX);
        store32(operands.field, value);
    }
}

static bool is_for_target(const Patch *patch, const ElfRela *relocation) {
    const RelocationType *type = relocation_type(patch->link->target, relocation->type);
    return type->is_data && !is_plain(type) &&
           (type->use == USE_NOTHING || type->use == USE_RELATIVE || type->use == USE_ABSOLUTE);
}

// The target gets those that follow too, since a label difference takes two. Returns the last that it has applied.
static __attribute__((noinline)) const ElfRela *relocate_other(const Patch *patch, const ElfRela *relocation,
                                                               uint64_t dead) {
    const RelocationType *type = &patch->types[relocation->type];
    const ElfRela *next = relocation;
    while (next != patch->relocations + patch->count && is_for_target(patch, next))
        next++;
    if (next != relocation) {
        Patch run = *patch;
        run.relocations = relocation;
        run.count = (uint32_t)(next - relocation);
        patch->link->target->relocate(&run);
        return next - 1;
    }
    Operands operands;
    if (type->is_data && type->use == USE_TLS_MODULE_OFFSET && patch_operands(patch, relocation, &operands))
        store(patch, relocation,
              operands.place->reach == REACH_DISCARDED ? dead : patch_module_offset(patch, &operands));
    else if (type->use != USE_NOTHING)
        report_unsupported(patch->link, patch->section, relocation);
    return relocation;
}

static void relocate_pieces(const Patch *patch, const ElfRela **relocations, size_t total) {
    const MergedSection *sections[BATCH_SIZE];
    uint64_t offsets[BATCH_SIZE];
    const uint64_t *shifts[BATCH_SIZE];
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        const ElfRela *relocation = relocations[count] = relocations[i];
        uint32_t id = patch->ids[relocation->symbol];
        const InputSection *section = patch->link->bindings->symbols[id].section;
        offsets[count] = patch->places[id].address + (uint64_t)relocation->addend;
        if (LIKELY(section->kind == SECTION_MERGED)) {
            sections[count] = section->merged;
            __builtin_prefetch(&section->merged->blocks[offset_inside(section->merged, offsets[count]) / 64]);
            count++;
        } else if (!patch->places[id].is_folded || !drops_folded_code(patch->link, patch->section)) {
            store(patch, relocation, selected_address(section, offsets[count]));
        }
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
            relocation = relocate_other(shared, relocation, dead);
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
