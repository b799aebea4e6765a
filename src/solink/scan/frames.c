#include "scan/frames.h"

#include "diag.h"
#include "parallel.h"
#include "sort.h"
#include "text_map.h"

// A record starts with its length and an id: 0 in a CIE, and in an FDE the distance back to its CIE.
// An FDE goes on with the address of its function.
enum { ID_OFFSET = 4, FUNCTION_OFFSET = 8, TERMINATOR_SIZE = 4 };

typedef struct {
    const Link *link;
    Frames *frames;
} FrameWork;

static Error count_records(FrameSection *frames) {
    const InputSection *section = frames->section;
    if (section->size > UINT32_MAX)
        return "it is too large";
    for (uint64_t at = 0; at < section->size;) {
        if (!range_fits(at, ID_OFFSET, section->size))
            return "a record is cut short";
        uint64_t length = load32(section->data + at);
        if (length == UINT32_MAX)
            return "a record has a 64-bit length, which the unwinder cannot read";
        frames->has_terminator |= length == 0;
        frames->count += length != 0;
        if (length != 0 && (length < 4 || !range_fits(at + ID_OFFSET, length, section->size)))
            return "a record is cut short";
        at += ID_OFFSET + length;
    }
    return NULL;
}

// By the object's own symbol table: a global's winning definition may be in another object, with an FDE of its own.
static const InputSection *described_function(const Link *link, const InputSection *section,
                                              const FrameRecord *record) {
    const Unit *unit = object_unit(link->resolution, section->object);
    if (record->relocation_count == 0)
        return NULL;
    const ElfRela *relocation = &section->relocations[record->first_relocation];
    if (relocation->offset != record->offset + FUNCTION_OFFSET || relocation->symbol >= unit->symbols.count)
        return NULL;
    return section_at(&link->sections->of[section->object], elf_symbol_section(&unit->symbols, relocation->symbol));
}

static bool find_cie(const FrameSection *frames, FrameRecord *fde, uint64_t offset) {
    const FrameCie *cies = frames->cies.items;
    fde->cie = (uint32_t)FIRST_WHERE(i, frames->cies.count, cies[i].record->offset >= offset);
    return fde->cie < frames->cies.count && cies[fde->cie].record->offset == offset;
}

static Error split(const Link *link, FrameSection *frames) {
    InputSection *section = frames->section;
    Error error = count_records(frames);
    if (error)
        return error;
    sort_relocations(section);
    frames->items = NEW_ARRAY(FrameRecord, frames->count);

    uint32_t at = 0, relocation = 0;
    FOR_EACH (record, *frames) {
        while (load32(section->data + at) == 0)
            at += TERMINATOR_SIZE;
        while (relocation < section->relocation_count && section->relocations[relocation].offset < at)
            relocation++;
        *record =
            (FrameRecord){NULL, at, ID_OFFSET + load32(section->data + at), relocation, .output_offset = FRAME_DROPPED};
        at += record->size;
        while (relocation < section->relocation_count && section->relocations[relocation].offset < at)
            relocation++;
        record->relocation_count = relocation - record->first_relocation;

        uint32_t id = load32(section->data + record->offset + ID_OFFSET);
        if (id == 0) {
            record->cie = (uint32_t)frames->cies.count;
            PUSH(frames->cies, (FrameCie){section, record, NULL});
        } else if (find_cie(frames, record, (uint64_t)record->offset + ID_OFFSET - id)) {
            record->function = described_function(link, section, record);
        } else {
            return "an FDE has no CIE";
        }
    }
    return NULL;
}

static void split_task(void *context, size_t index) {
    const FrameWork *work = context;
    FrameSection *frames = &work->frames->sections.items[index];
    frames->section->frames = frames;
    frames->section->alignment_log2 = 0; // a gap would read as the end of the list
    Error error = split(work->link, frames);
    if (error)
        diag_error("%s: corrupt .eh_frame: %s", unit_name(object_unit(work->link->resolution, frames->section->object)),
                   error);
}

Frames *split_frames(const Link *link) {
    FrameWork work = {link, NEW(Frames)};
    for (size_t object = 0; object < link->resolution->objects.count; object++)
        FOR_EACH (section, link->sections->of[object].special)
            if ((*section)->kind == SECTION_FRAMES)
                PUSH(work.frames->sections, (FrameSection){.section = *section});
    parallel_for(work.frames->sections.count, split_task, &work);
    diag_checkpoint();
    return work.frames;
}

// The FDE of an empty function would hide that of the next.
static void choose_fdes_task(void *context, size_t index) {
    FrameSection *frames = &((const FrameWork *)context)->frames->sections.items[index];
    FOR_EACH (record, *frames) {
        if (record->function && is_live(record->function) && record->function->size != 0) {
            record->output_offset = 0;
            frames->cies.items[record->cie].kept = &frames->cies.items[record->cie];
            frames->live_fde_count++;
        }
    }
}

// Equal CIEs have the same bytes, and relocations that reach the same symbols.
static Str cie_identity(const Link *link, const FrameCie *cie) {
    const FrameRecord *record = cie->record;
    const char *bytes = (const char *)cie->section->data + record->offset;
    if (record->relocation_count == 0)
        return (Str){bytes, record->size};
    size_t size = record->size + record->relocation_count * sizeof(ElfRela);
    char *identity = arena_copy(bytes, record->size, size);
    uint32_t symbol_count = object_unit(link->resolution, cie->section->object)->symbols.count;
    for (uint32_t i = 0; i < record->relocation_count; i++) {
        ElfRela relocation = cie->section->relocations[record->first_relocation + i];
        relocation.offset -= record->offset;
        relocation.symbol =
            relocation.symbol < symbol_count ? link->bindings->of[cie->section->object].ids[relocation.symbol] : 0;
        ((ElfRela *)(identity + record->size))[i] = relocation;
    }
    return (Str){identity, size};
}

static void share_cies(const Link *link, Frames *frames) {
    TextMap places = {0}; // in `distinct`, from 1
    VECTOR(const FrameCie *) distinct = {0};
    FOR_EACH (section, frames->sections) {
        FOR_EACH (cie, section->cies) {
            if (!cie->kept)
                continue;
            uint32_t *place = text_map_entry(&places, cie_identity(link, cie));
            if (*place == 0) {
                PUSH(distinct, cie);
                *place = (uint32_t)distinct.count;
            }
            cie->kept = distinct.items[*place - 1];
        }
        frames->live_fde_count += section->live_fde_count;
        frames->has_terminator |= section->has_terminator;
    }
}

static void measure_task(void *context, size_t index) {
    const Frames *all = ((const FrameWork *)context)->frames;
    FrameSection *frames = &all->sections.items[index];
    uint32_t size = 0;
    FOR_EACH (record, *frames) {
        const FrameCie *cie = &frames->cies.items[record->cie];
        if (record->output_offset != FRAME_DROPPED || (cie->record == record && cie->kept == cie)) {
            record->output_offset = size;
            size += record->size;
        }
    }
    // crtend.o ends the list for the unwinder of a static program; an earlier terminator would cut it short.
    frames->section->size = size + (all->has_terminator && index + 1 == all->sections.count ? TERMINATOR_SIZE : 0);
}

void trim_frames(const Link *link, Frames *frames) {
    FrameWork work = {link, frames};
    parallel_for(frames->sections.count, choose_fdes_task, &work);
    share_cies(link, frames);
    parallel_for(frames->sections.count, measure_task, &work);
}

uint64_t frame_output_offset(const FrameSection *frames, uint64_t offset) {
    size_t after = FIRST_WHERE(i, frames->count, frames->items[i].offset > offset);
    const FrameRecord *holder = after ? &frames->items[after - 1] : NULL;
    if (holder && holder->output_offset != FRAME_DROPPED && offset - holder->offset < holder->size)
        return holder->output_offset + (offset - holder->offset);

    uint64_t end = 0;
    FOR_EACH (record, *frames) {
        if (record->output_offset == FRAME_DROPPED)
            continue;
        if (offset < (uint64_t)record->offset + record->size)
            return record->output_offset + (offset > record->offset ? offset - record->offset : 0);
        end = (uint64_t)record->output_offset + record->size;
    }
    return end;
}

void copy_frames(const FrameSection *frames, uint8_t *output) {
    const InputSection *section = frames->section;
    FOR_EACH (record, *frames) {
        if (record->output_offset == FRAME_DROPPED)
            continue;
        uint8_t *copy = memcpy(output + record->output_offset, section->data + record->offset, record->size);
        const FrameCie *cie = frames->cies.items[record->cie].kept;
        if (record->function)
            store32(copy + ID_OFFSET, section->address + record->output_offset + ID_OFFSET -
                                          (cie->section->address + cie->record->output_offset));
    }
}
