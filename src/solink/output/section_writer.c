#include "output/section_writer.h"

#include "output/patch.h"
#include "scan/frames.h"

enum { PREFETCH_DISTANCE = 4, CIE_POINTER_OFFSET = 4 };

uint64_t patch_symbol_size(const Patch *patch, const Operands *operands) {
    const Resolution *resolution = patch->link->resolution;
    const Binding *binding = &patch->link->bindings->symbols[operands->id];
    const Symbol *symbol = &resolution->symbols[binding->name];
    if (binding->name != 0 && symbol->rank == RANK_LIBRARY)
        return defining_unit(resolution, symbol)->symbols.items[symbol->definition.index].size;
    return entry_symbol(resolution, binding->entry)->size;
}

// What debug information says of discarded code. In these two lists a pair of zeros would be the end.
static uint64_t tombstone(const Link *link, const InputSection *section) {
    const char *name = link->layout->outputs[section->output].name;
    return text_equal(name, ".debug_ranges") || text_equal(name, ".debug_loc");
}

// Nearly all of a debug link's relocations are plain 32- and 64-bit values, which need no target.
static void relocate_unloaded(const Patch *shared) {
    const Patch patch = *shared;
    const uint64_t dead = tombstone(patch.link, patch.section);
    for (const ElfRela *relocation = patch.relocations, *end = relocation + patch.count; relocation != end;
         relocation++) {
        Operands operands;
        if (!patch_operands(&patch, relocation, &operands))
            return;
        const RelocationType *type = &patch.types[relocation->type];
        if (UNLIKELY(type->use == USE_TLS_MODULE_OFFSET && type->is_data)) {
            operands.value = patch_module_offset(shared, &operands);
        } else if (UNLIKELY(!type->is_data || (type->use != USE_WORD && type->use != USE_ABSOLUTE) || type->size < 4)) {
            Patch single = *shared;
            single.relocations = relocation;
            single.count = 1;
            if (type->is_data && (type->use == USE_NOTHING || type->use == USE_RELATIVE || type->use == USE_ABSOLUTE))
                patch.link->target->relocate(&single);
            else if (type->use != USE_NOTHING)
                report_unsupported(patch.link, patch.section, relocation);
            continue;
        }
        uint64_t value = operands.place->reach == REACH_DISCARDED ? dead : operands.value;
        if (type->size == 8) {
            store64(operands.field, value);
        } else {
            patch_check_range(&patch, &operands, value, INT32_MIN, UINT32_MAX);
            store32(operands.field, value);
        }
    }
}

static void write_frames(Patch *patch, const FrameSection *frames, uint8_t *output) {
    const InputSection *section = patch->section;
    FOR_EACH (record, *frames) {
        if (record->output_offset == FRAME_DROPPED)
            continue;
        patch->output = memcpy(output + record->output_offset, section->data + record->offset, record->size);
        patch->address = section->address + record->output_offset;
        patch->begin = record->offset;
        patch->end = patch->begin + record->size;
        patch->relocations = section->relocations + record->first_relocation;
        patch->count = record->relocation_count;
        patch->link->target->relocate(patch);
        if (record->function) {
            const FrameCie *cie = frames->cies.items[record->cie].kept;
            store32(patch->output + CIE_POINTER_OFFSET,
                    patch->address + CIE_POINTER_OFFSET - (cie->section->address + cie->record->output_offset));
        }
    }
}

static void write_section(Patch *patch, const InputSection *section, uint8_t *output) {
    const Link *link = patch->link;
    if (section->kind == SECTION_MERGED) {
        write_merged_section(section->merged, output);
        return;
    }
    if (!patch->section || patch->section->object != section->object) {
        patch->ids = link->bindings->of[section->object].ids;
        patch->symbol_count = object_unit(link->resolution, section->object)->symbols.count;
    }
    patch->section = section;
    if (section->kind == SECTION_FRAMES) {
        write_frames(patch, section->frames, output);
        return;
    }
    if (!section->data)
        return;
    patch->output = memcpy(output, section->data, section->size);
    if (section->relocation_count == 0)
        return;
    patch->address = section->address;
    patch->begin = 0;
    patch->end = section->size;
    patch->relocations = section->relocations;
    patch->count = section->relocation_count;
    (is_loaded(section) ? link->target->relocate : relocate_unloaded)(patch);
}

void write_members(const Link *link, Members members, uint8_t *output, uint8_t fill, uint64_t end_address) {
    Patch patch = {.link = link,
                   .types = link->target->relocation_types,
                   .places = link->slots->places,
                   .type_count = link->target->relocation_type_count,
                   .got = output_address(link, OUT_GOT),
                   .plt = plt_entry_address(link, 0),
                   .plt_entry_size = link->slots->plt_shape.entry_size};
    for (size_t i = 0; i < members.count; i++) {
        if (i + 2 * PREFETCH_DISTANCE < members.count)
            __builtin_prefetch(members.items[i + 2 * PREFETCH_DISTANCE]);
        if (i + PREFETCH_DISTANCE < members.count) {
            __builtin_prefetch(members.items[i + PREFETCH_DISTANCE]->data);
            __builtin_prefetch(members.items[i + PREFETCH_DISTANCE]->relocations);
        }
        const InputSection *section = members.items[i];
        uint64_t room = (i + 1 < members.count ? members.items[i + 1]->address : end_address) - section->address;
        write_section(&patch, section, output);
        if (fill != 0)
            memset(output + section->size, fill, room - section->size);
        output += room;
    }
}
