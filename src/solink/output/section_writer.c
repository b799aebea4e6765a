#include "output/section_writer.h"

#include "output/thunk_writer.h"
#include "output/unloaded.h"
#include "scan/frames.h"

enum { PREFETCH_DISTANCE = 3, PREFETCH_SIZE = 512 };

uint64_t patch_symbol_size(const Patch *patch, const Operands *operands) {
    const Resolution *resolution = patch->link->resolution;
    const Binding *binding = &patch->link->bindings->symbols[operands->id];
    const Symbol *symbol = &resolution->symbols[binding->name];
    if (binding->name != 0 && symbol->rank == RANK_LIBRARY)
        return defining_unit(resolution, symbol)->symbols.items[symbol->definition.index].size;
    if ((binding->flags & BINDING_EXTERNAL) && (symbol->flags & SYMBOL_USED_STRONGLY))
        report_unsupported(patch->link, patch->section, operands->relocation);
    return entry_symbol(resolution, binding->entry)->size;
}

static void write_frames(Patch *patch, const FrameSection *frames, uint8_t *output) {
    const InputSection *section = patch->section;
    copy_frames(frames, output);
    FOR_EACH (record, *frames) {
        if (record->output_offset == FRAME_DROPPED)
            continue;
        patch->output = output + record->output_offset;
        patch->address = section->address + record->output_offset;
        patch->begin = record->offset;
        patch->end = patch->begin + record->size;
        patch->relocations = section->relocations + record->first_relocation;
        patch->count = record->relocation_count;
        patch->link->target->relocate(patch);
    }
}

static void write_section(Patch *patch, const InputSection *section, uint8_t *output) {
    const Link *link = patch->link;
    if (section->kind == SECTION_MERGED) {
        write_merged_section(section->merged, output);
        return;
    }
    if (UNLIKELY(section->kind == SECTION_THUNKS)) {
        write_island(patch, section->island, output);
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
    bool is_shrunk = section->kind == SECTION_SHRUNK;
    if (is_shrunk)
        copy_uncut_bytes(section, output);
    else
        memcpy(output, section->data, section->size);
    patch->output = output;
    if (section->relocation_count == 0)
        return;
    patch->address = section->address;
    patch->begin = 0;
    patch->end = is_shrunk ? section->cuts->input_size : section->size;
    patch->relocations = section->relocations;
    patch->count = section->relocation_count;
    (is_loaded(section) ? link->target->relocate : relocate_unloaded)(patch);
}

void write_members(const Link *link, Members members, uint64_t begin, uint8_t *output, uint32_t code_fill) {
    Patch patch = {.link = link,
                   .types = link->target->relocation_types,
                   .places = link->slots->places,
                   .type_count = link->target->relocation_type_count,
                   .got = output_address(link, OUT_GOT),
                   .plt = plt_entry_address(link, 0),
                   .plt_entry_size = link->slots->plt_shape.entry_size};
    uint8_t *gap = output;
    for (size_t i = 0; i < members.count; i++) {
        if (i + 2 * PREFETCH_DISTANCE < members.count)
            __builtin_prefetch(members.items[i + 2 * PREFETCH_DISTANCE]);
        if (i + PREFETCH_DISTANCE < members.count) {
            const InputSection *coming = members.items[i + PREFETCH_DISTANCE];
            prefetch_range(coming->data, coming->data ? min_u64(coming->size, PREFETCH_SIZE) : 0);
            prefetch_range(coming->relocations, min_u64(coming->relocation_count * sizeof(ElfRela), PREFETCH_SIZE));
        }
        const InputSection *section = members.items[i];
        uint8_t *place = output + (section->address - begin);
        if (code_fill != 0)
            fill_gap(gap, (size_t)(place - gap), code_fill);
        write_section(&patch, section, place);
        gap = place + section->size;
    }
}
