// Fills a relocatable output. Each task writes all that comes from one object.
#include "relocatable/object_plan.h"

#include "diag.h"
#include "output/build_id.h"
#include "output/writer.h"
#include "parallel.h"
#include "relocatable/packed_object.h"
#include "relocatable/rewrite.h"
#include "report/timing.h"
#include "scan/frames.h"
#include "synthetic/generated.h"
#include "synthetic/notes.h"

enum { SYMBOLS_PER_TASK = 16384, PREFETCH_DISTANCE = 4 };

#define HASHED_PIECE (1 * MIB)

typedef struct {
    const ObjectPlan *plan;
    uint8_t *file;
    ElfSymbolCursor tables;
    Digest *digests;
} Writer;

static uint8_t *contents_of(const Writer *writer, uint32_t index) {
    return writer->file + writer->plan->image.sections.items[index].header.offset;
}

static uint8_t *place_of(const Writer *writer, const InputSection *section) {
    return contents_of(writer, index_of_section(writer->plan->combined, section->output)) + section->address;
}

// Debug information and exception tables may speak of discarded code; nothing that runs may.
static COLD void report_lost_symbols(const ObjectPlan *plan, const InputSection *section, const char *name) {
    const Link *link = plan->link;
    if (!is_loaded(section) || section->kind == SECTION_FRAMES ||
        starts_with(name, standard_outputs[OUT_EXCEPT_TABLE].name))
        return;
    for (uint32_t i = 0; i < section->relocation_count; i++) {
        const ElfRela *relocation = &section->relocations[i];
        if (relocation->symbol == 0 ||
            relocation->symbol >= object_unit(link->resolution, section->object)->symbols.count)
            continue;
        uint32_t id = link->bindings->of[section->object].ids[relocation->symbol];
        if (plan->symbols->indexes[id] == 0)
            diag_error("%s: %s refers to a discarded section", section_location(link, section, relocation->offset),
                       shown_symbol(link, id));
    }
}

static void write_section(const Writer *writer, const InputSection *section, const Contribution *contribution) {
    const ObjectPlan *plan = writer->plan;
    const ElfImageSection *output = &plan->image.sections.items[index_of_section(plan->combined, section->output)];
    if (!section->data)
        return;
    uint8_t *place = writer->file + output->header.offset + section->address;
    if (contribution->gap != 0 && (section->flags & SHF_EXECINSTR))
        fill_gap(place - contribution->gap, contribution->gap, plan->link->target->code_fill);
    if (section->kind == SECTION_FRAMES)
        copy_frames(section->frames, place);
    else
        memcpy(place, section->data, section->size);
    if (contribution->relocation_count != 0 &&
        rewrite_relocations(plan->link, section, plan->symbols->indexes,
                            (ElfRela *)contents_of(writer, output->relocations) + contribution->first_relocation))
        report_lost_symbols(plan, section, contribution->name);
}

static void write_group(const Writer *writer, uint32_t object, size_t number) {
    const ObjectPlan *plan = writer->plan;
    const CombinedObject *own = &plan->combined->of[object];
    Bytes members = kept_group_members(object_unit(plan->link->resolution, object), &own->groups.items[number]);
    uint8_t *word = contents_of(writer, index_of_group(own, number));
    store32(word, load32(members.data - 4)); // the flags
    for (size_t at = 0; at < members.size; at += 4) {
        const InputSection *member = section_at(&plan->link->sections->of[object], load32(members.data + at));
        if (!member || !(member->flags & SHF_GROUP))
            continue;
        uint32_t index = index_of_section(plan->combined, member->output);
        store32(word += 4, index);
        if (member->relocation_count != 0)
            store32(word += 4, plan->image.sections.items[index].relocations);
    }
}

static void write_object_task(void *context, size_t object) {
    const Writer *writer = context;
    const ObjectPlan *plan = writer->plan;
    const ObjectSections *sections = &plan->link->sections->of[object];
    const CombinedObject *own = &plan->combined->of[object];
    for (uint32_t i = 0; i < sections->count; i++) {
        if (i + PREFETCH_DISTANCE < sections->count) {
            __builtin_prefetch(sections->items[i + PREFETCH_DISTANCE].data);
            __builtin_prefetch(sections->items[i + PREFETCH_DISTANCE].relocations);
        }
        if (own->contributions[i].name)
            write_section(writer, &sections->items[i], &own->contributions[i]);
    }
    for (size_t i = 0; i < own->groups.count; i++)
        write_group(writer, (uint32_t)object, i);
    write_kept_symbols(plan->link, plan->combined, plan->symbols, (uint32_t)object, writer->tables);
}

static void write_section_symbols_task(void *context, size_t task) {
    const Writer *writer = context;
    const Combined *combined = writer->plan->combined;
    Range outputs = task_range(task, SYMBOLS_PER_TASK, combined->sections.count);
    ElfSymbolCursor cursor = writer->tables;
    cursor.next_symbol = symbol_of_section(outputs.begin);
    for (size_t output = outputs.begin; output < outputs.end; output++)
        elf_put_symbol(&cursor, (Str){0}, (ElfSymbol){.info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION)},
                       index_of_section(combined, output));
}

static void hash_task(void *context, size_t piece) {
    const Writer *writer = context;
    Range range = task_range(piece, HASHED_PIECE, writer->plan->file_size);
    build_id_hash_piece(writer->plan->link->options, (Bytes){writer->file + range.begin, range.end - range.begin},
                        &writer->digests[piece]);
}

static void write_build_id(Writer *writer, uint8_t *note) {
    const Options *options = writer->plan->link->options;
    size_t count = build_id_hashes_contents(options) ? divide_up(writer->plan->file_size, HASHED_PIECE) : 0;
    writer->digests = NEW_ARRAY(Digest, count);
    parallel_for(count, hash_task, writer);
    build_id_write(options, writer->digests, count, note + GNU_NOTE_HEADER_SIZE);
}

static void fill(void *context, uint8_t *file) {
    const ObjectPlan *plan = context;
    Writer writer = {plan, file};
    writer.tables = (ElfSymbolCursor){(ElfSymbol *)contents_of(&writer, plan->symbol_table),
                                      plan->large_indexes ? contents_of(&writer, plan->large_indexes) : NULL,
                                      (char *)contents_of(&writer, plan->symbol_names)};
    parallel_for(plan->link->resolution->objects.count, write_object_task, &writer);
    parallel_for(divide_up(plan->combined->sections.count, SYMBOLS_PER_TASK), write_section_symbols_task, &writer);
    phase_done("write");
    if (plan->address_table != 0)
        memcpy(contents_of(&writer, plan->address_table), plan->significant_addresses.data,
               plan->significant_addresses.size);
    FOR_EACH (made, plan->combined->made)
        if ((*made)->standard != OUT_NONE)
            generator_of((*made)->standard)->write(plan->link, place_of(&writer, &(*made)->section));
    elf_image_write_headers(&plan->image, file);
    phase_done("headers");
    FOR_EACH (made, plan->combined->made)
        if ((*made)->standard == OUT_BUILD_ID)
            write_build_id(&writer, place_of(&writer, &(*made)->section));
}

void write_object(const ObjectPlan *plan) {
    const Options *options = plan->link->options;
    if (options->compress_debug == COMPRESS_NONE) {
        write_file(options->output, plan->file_size, 0666, fill, (void *)plan);
        return;
    }
    uint8_t *plain = NEW_ARRAY(uint8_t, plan->file_size);
    fill((void *)plan, plain);
    write_packed_object(options, &plan->image, plain);
}
