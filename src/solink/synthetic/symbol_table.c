#include "synthetic/symbol_table.h"

#include "diag.h"
#include "layout/layout.h"
#include "parallel.h"
#include "relocatable/emitted.h"
#include "sort.h"
#include "synthetic/generated.h"
#include "synthetic/symbol_entry.h"
#include "synthetic/thunk_symbols.h"

enum { PREFETCH_DISTANCE = 8 };

typedef struct {
    const Link *link;
    SymbolTable *table;
} Planner;

static const char *name_of(const Link *link, const Binding *binding) {
    if (binding->name != 0)
        return name_text(link->resolution, binding->name).data;
    return object_unit(link->resolution, binding->entry.unit)->symbols.names.data +
           entry_symbol(link->resolution, binding->entry)->name;
}

static bool is_emitted_target(const Link *link, uint32_t id) {
    return UNLIKELY(link->emitted) && link->emitted->is_target[id];
}

static bool exists(const Link *link, uint32_t id, const Binding *binding) {
    if (binding->flags & BINDING_EXTERNAL)
        return binding->section || is_still_mentioned(link, id);
    return binding->section ? is_live(binding->section) : link->bindings->reach[id] != REACH_DISCARDED;
}

// Assemblers keep a temporary label only because a relocation needs it.
static bool keeps_local(const Link *link, uint32_t id, const Binding *binding) {
    Discard discard = link->options->symbols.discard;
    if (binding->type == STT_SECTION || binding->entry.index == 0)
        return false;
    bool is_wanted = !is_discardable(discard == DISCARD_DEFAULT ? DISCARD_TEMPORARY : discard, name_of(link, binding));
    return (is_wanted || is_emitted_target(link, id)) && exists(link, id, binding);
}

static void count(const Planner *planner, uint32_t id, Str name, SymbolSpan *span) {
    if (!may_retain(&planner->link->options->symbols, name) && !is_emitted_target(planner->link, id))
        return;
    planner->table->name_sizes[id] = (uint32_t)name.size + 1;
    span_add(span, name);
}

static void count_task(void *context, size_t object) {
    const Planner *planner = context;
    const Link *link = planner->link;
    const ObjectBindings *own = &link->bindings->of[object];
    SymbolSpan locals = {0}, globals = {0};
    for (uint32_t id = own->first; id < own->first_global; id++)
        if (keeps_local(link, id, &link->bindings->symbols[id]))
            count(planner, id, str_of(name_of(link, &link->bindings->symbols[id])), &locals);
    for (uint32_t id = own->first_global; id < own->end; id++) {
        const Binding *binding = &link->bindings->symbols[id];
        if (exists(link, id, binding))
            count(planner, id, name_text(link->resolution, binding->name),
                  binding->flags & BINDING_HIDDEN ? &locals : &globals);
    }
    planner->table->locals[object] = locals;
    planner->table->globals[object] = globals;
}

static void check_names_fit(SymbolSpan end) {
    if (end.name_bytes > UINT32_MAX)
        diag_fatal("the names of the symbols exceed ELF's limit of 4 GiB; -s or -x would leave them out");
}

void place_symbol_spans(SymbolTable *table, size_t object_count, uint32_t first) {
    SymbolSpan after_locals = turn_into_starts(table->locals, object_count, (SymbolSpan){first, 1});
    table->first_global = after_locals.symbols;
    table->end = turn_into_starts(table->globals, object_count, after_locals);
    check_names_fit(table->end);
}

SymbolTable *plan_symbol_table(const Link *link) {
    const SymbolOptions *options = &link->options->symbols;
    SymbolTable *table = NEW(SymbolTable);
    if (options->strip == STRIP_ALL && !options->has_retained)
        return table;
    size_t object_count = link->resolution->objects.count;
    table->locals = NEW_ARRAY(SymbolSpan, object_count + 1);
    table->globals = NEW_ARRAY(SymbolSpan, object_count + 1);
    table->name_sizes = NEW_ARRAY(uint32_t, link->bindings->count);
    Planner planner = {.link = link, .table = table};
    parallel_for(object_count, count_task, &planner);
    place_symbol_spans(table, object_count, 1 + (link->emitted ? link->emitted->section_symbol_count : 0));
    return table;
}

static SymbolSpan thunk_symbols(const Link *link) {
    return link->layout->thunks ? link->layout->thunks->symbols : (SymbolSpan){0};
}

SymbolSpan past_thunk_symbols(const Link *link, SymbolSpan start) {
    SymbolSpan added = thunk_symbols(link);
    return (SymbolSpan){start.symbols + added.symbols, start.name_bytes + added.name_bytes};
}

static SymbolSpan table_end(const Link *link) {
    SymbolSpan end = past_thunk_symbols(link, link->symbol_table->end);
    check_names_fit(end);
    return end;
}

static uint64_t table_size(const Link *link) {
    return table_end(link).symbols * sizeof(ElfSymbol);
}

static uint64_t names_size(const Link *link) {
    return table_end(link).name_bytes;
}

static uint64_t large_indexes_size(const Link *link) {
    return link->layout->output_count >= SHN_LORESERVE ? table_end(link).symbols * sizeof(uint32_t) : 0;
}

ElfSymbolCursor draft_symbols(const Link *link, Draft *draft, SymbolSpan start, SymbolSpan end) {
    size_t first = start.symbols, count = end.symbols - first,
           index_size = large_indexes_size(link) ? sizeof(uint32_t) : 0;
    return (ElfSymbolCursor){
        .symbols = draft_part(draft, OUT_SYMTAB, first * sizeof(ElfSymbol), count * sizeof(ElfSymbol)),
        .large_sections =
            index_size ? draft_part(draft, OUT_SYMTAB_SHNDX, first * index_size, count * index_size) : NULL,
        .strings = draft_part(draft, OUT_STRTAB, start.name_bytes, end.name_bytes - start.name_bytes),
        .next_symbol = start.symbols,
        .next_string = (uint32_t)start.name_bytes,
        .first_symbol = start.symbols,
        .first_string = (uint32_t)start.name_bytes};
}

static uint64_t span_size(SymbolSpan from, SymbolSpan to) {
    return (to.symbols - from.symbols) * sizeof(ElfSymbol) + (to.name_bytes - from.name_bytes);
}

static uint64_t size_before(const SymbolTable *table, size_t object) {
    return span_size(table->locals[0], table->locals[object]) + span_size(table->globals[0], table->globals[object]);
}

static size_t part_count(const Link *link) {
    return 1 + divide_up(size_before(link->symbol_table, link->resolution->objects.count), OUTPUT_PIECE);
}

static size_t first_object_of(const Link *link, size_t part) {
    return FIRST_WHERE(i, link->resolution->objects.count, size_before(link->symbol_table, i) >= part * OUTPUT_PIECE);
}

static ElfSymbolCursor draft_objects(const Link *link, Draft *draft, const SymbolSpan *starts, Range objects) {
    return draft_symbols(link, draft, past_thunk_symbols(link, starts[objects.begin]),
                         past_thunk_symbols(link, starts[objects.end]));
}

static void write_objects(const Link *link, Draft *draft, Range objects) {
    if (objects.begin == objects.end)
        return;
    const SymbolTable *table = link->symbol_table;
    const Binding *bindings = link->bindings->symbols;
    ElfSymbolCursor locals = draft_objects(link, draft, table->locals, objects);
    ElfSymbolCursor globals = draft_objects(link, draft, table->globals, objects);
    for (uint32_t id = link->bindings->of[objects.begin].first, end = link->bindings->of[objects.end - 1].end; id < end;
         id++) {
        if (id + PREFETCH_DISTANCE < end && bindings[id + PREFETCH_DISTANCE].name != 0)
            __builtin_prefetch(name_of(link, &bindings[id + PREFETCH_DISTANCE]));
        if (table->name_sizes[id] == 0)
            continue;
        OutputSymbol output = describe_symbol(link, id);
        elf_put_symbol(is_listed_as_local(&bindings[id]) ? &locals : &globals,
                       (Str){name_of(link, &bindings[id]), table->name_sizes[id] - 1}, output.symbol, output.section);
    }
}

// The first part is the thunks'.
static void write_part(const Link *link, Draft *draft, size_t part) {
    SymbolSpan start = link->symbol_table->locals[0];
    if (part != 0)
        write_objects(link, draft, (Range){first_object_of(link, part - 1), first_object_of(link, part)});
    else if (thunk_symbols(link).symbols != 0)
        write_thunk_symbols(link, draft_symbols(link, draft, start, past_thunk_symbols(link, start)));
}

static uint32_t first_global(const Link *link) {
    return link->symbol_table->first_global + thunk_symbols(link).symbols;
}

const Generator symbol_table_generator = {table_size, NULL, write_part, part_count, first_global};
const Generator symbol_names_generator = {.size = names_size};
const Generator large_section_indexes_generator = {.size = large_indexes_size};
