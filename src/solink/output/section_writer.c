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

static Patch start_patch(const Link *link) {
    return (Patch){.link = link,
                   .types = link->target->relocation_types,
                   .places = link->slots->places,
                   .type_count = link->target->relocation_type_count,
                   .got = output_address(link, OUT_GOT),
                   .plt = plt_entry_address(link, 0),
                   .plt_entry_size = link->slots->plt_shape.entry_size};
}

static void enter_section(Patch *patch, const InputSection *section) {
    if (!patch->section || patch->section->object != section->object) {
        patch->ids = patch->link->bindings->of[section->object].ids;
        patch->symbol_count = object_unit(patch->link->resolution, section->object)->symbols.count;
    }
    patch->section = section;
}

// The slice of the present section has been copied to `output`, which is to be at `address`.
static void relocate(Patch *patch, Slice slice, uint8_t *output, uint64_t address) {
    if (slice.relocation_count == 0)
        return;
    patch->output = output;
    patch->address = address;
    patch->begin = slice.begin;
    patch->end = slice.end;
    patch->relocations = slice.relocations;
    patch->count = slice.relocation_count;
    (is_loaded(patch->section) || patch->section->kind == SECTION_FRAMES ? patch->link->target->relocate
                                                                         : relocate_unloaded)(patch);
}

static void write_frames(Patch *patch, const FrameSection *frames, uint8_t *output) {
    const InputSection *section = patch->section;
    copy_frames(frames, output);
    FOR_EACH (record, *frames) {
        if (record->output_offset == FRAME_DROPPED || record->relocation_count == 0)
            continue;
        Slice slice = {record->offset, (uint64_t)record->offset + record->size,
                       section->relocations + record->first_relocation, record->relocation_count};
        relocate(patch, slice, output + record->output_offset, section->address + record->output_offset);
    }
}

static void write_section(Patch *patch, const InputSection *section, uint8_t *output) {
    if (section->kind == SECTION_MERGED) {
        write_merged_section(section->merged, output);
        return;
    }
    if (UNLIKELY(section->kind == SECTION_THUNKS)) {
        write_island(patch, section->island, output);
        return;
    }
    enter_section(patch, section);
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
    Slice whole = {0, is_shrunk ? section->cuts->input_size : section->size, section->relocations,
                   section->relocation_count};
    relocate(patch, whole, output, section->address);
}

void write_slice(const Link *link, const InputSection *section, Slice slice, uint8_t *output) {
    Patch patch = start_patch(link);
    enter_section(&patch, section);
    memcpy(output, section->data + slice.begin, slice.end - slice.begin);
    relocate(&patch, slice, output, section->address + slice.begin);
}

void write_members(const Link *link, Members members, uint64_t begin, uint8_t *output, uint32_t code_fill) {
    Patch patch = start_patch(link);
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
