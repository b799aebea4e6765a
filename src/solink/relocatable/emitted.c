#include "relocatable/emitted.h"

#include "diag.h"
#include "parallel.h"
#include "relocatable/rewrite.h"
#include "synthetic/symbol_table.h"

enum { MEMBERS_PER_TASK = 1024 };

typedef struct {
    Members members;
    uint64_t offset, size; // in the file
} Batch;

typedef struct {
    const Link *link;
    uint32_t *section_symbols; // by output number
    uint32_t *indexes;         // by id
    VECTOR(Batch) batches;
} Emitter;

static bool needs_section_symbol(const Link *link, const Emitted *emitted, uint32_t id) {
    const Binding *binding = &link->bindings->symbols[id];
    return emitted->is_target[id] && binding->type == STT_SECTION && binding->section && is_live(binding->section);
}

const Emitted *plan_emitted_relocations(const Link *link) {
    if (link->options->symbols.strip == STRIP_ALL && !link->options->symbols.has_retained)
        diag_fatal("--emit-relocs needs the symbol table, which -s leaves out");
    Emitted *emitted = NEW(Emitted);
    *emitted = (Emitted){find_relocation_targets(link), NEW_ARRAY(bool, link->sections->output_names.count)};
    for (uint32_t id = 1; id < link->bindings->count; id++) {
        if (needs_section_symbol(link, emitted, id)) {
            bool *has_symbol = &emitted->has_symbol[link->bindings->symbols[id].section->output];
            emitted->section_symbol_count += !*has_symbol;
            *has_symbol = true;
        }
    }
    return emitted;
}

static uint64_t count_relocations(Members members) {
    uint64_t count = 0;
    FOR_EACH (member, members)
        count += kept_relocation_count(*member);
    return count;
}

void add_emitted_tables(Layout *layout) {
    FOR_EACH (output, layout->order) {
        const OutputSection *section = &layout->outputs[*output];
        uint64_t count = section->is_present ? count_relocations(section->members) : 0;
        if (count == 0)
            continue;
        ElfSection header = elf_relocations_header(section->index, 0, layout->outputs[OUT_SYMTAB].index, count);
        uint32_t table = elf_image_add_section(&layout->image, NULL, header);
        layout->image.sections.items[section->index].relocations = table;
    }
}

static void write_section_symbols(void *context, Draft *draft, size_t index) {
    (void)index;
    Emitter *emitter = context;
    const Layout *layout = emitter->link->layout;
    ElfSymbolCursor cursor =
        draft_symbols(emitter->link, draft, (SymbolSpan){1, 1}, emitter->link->symbol_table->locals[0]);
    FOR_EACH (output, layout->order) {
        const OutputSection *section = &layout->outputs[*output];
        if (!emitter->link->emitted->has_symbol[*output])
            continue;
        emitter->section_symbols[*output] = cursor.next_symbol;
        ElfSymbol symbol = {.info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION), .value = section->header.address};
        elf_put_symbol(&cursor, (Str){0}, symbol, section->index);
    }
}

static void number_task(void *context, size_t object) {
    const Emitter *emitter = context;
    const Link *link = emitter->link;
    const SymbolTable *table = link->symbol_table;
    uint32_t next_local = past_thunk_symbols(link, table->locals[object]).symbols;
    uint32_t next_global = past_thunk_symbols(link, table->globals[object]).symbols;
    for (uint32_t id = link->bindings->of[object].first; id < link->bindings->of[object].end; id++) {
        const Binding *binding = &link->bindings->symbols[id];
        if (table->name_sizes[id] != 0)
            emitter->indexes[id] = is_listed_as_local(binding) ? next_local++ : next_global++;
        else if (needs_section_symbol(link, link->emitted, id))
            emitter->indexes[id] = emitter->section_symbols[binding->section->output] | INDEX_OF_SECTION;
    }
}

static void cut_batches(Emitter *emitter, const OutputSection *section) {
    const ElfImageSection *sections = emitter->link->layout->image.sections.items;
    uint32_t table = section->is_present ? sections[section->index].relocations : 0;
    uint64_t offset = sections[table].header.offset;
    for (size_t first = 0; table != 0 && first < section->members.count; first += MEMBERS_PER_TASK) {
        Members members = {section->members.items + first, min_u64(MEMBERS_PER_TASK, section->members.count - first)};
        Batch batch = {members, offset, count_relocations(members) * sizeof(ElfRela)};
        PUSH(emitter->batches, batch);
        offset += batch.size;
    }
}

static void write_task(void *context, Draft *draft, size_t index) {
    const Emitter *emitter = context;
    Batch batch = emitter->batches.items[index];
    ElfRela *relocations = draft_range(draft, batch.offset, batch.size);
    FOR_EACH (member, batch.members) {
        uint32_t count = kept_relocation_count(*member);
        if (count != 0)
            rewrite_relocations(emitter->link, *member, emitter->indexes, relocations);
        relocations += count;
    }
}

void write_emitted_relocations(Canvas *canvas) {
    const Link *link = canvas->link;
    const Layout *layout = link->layout;
    Emitter emitter = {link, NEW_ARRAY(uint32_t, layout->output_count), NEW_ARRAY(uint32_t, link->bindings->count)};
    canvas_fill(canvas, 1, write_section_symbols, &emitter);
    parallel_for(link->resolution->objects.count, number_task, &emitter);
    FOR_EACH (output, layout->order)
        cut_batches(&emitter, &layout->outputs[*output]);
    canvas_fill(canvas, emitter.batches.count, write_task, &emitter);
}
