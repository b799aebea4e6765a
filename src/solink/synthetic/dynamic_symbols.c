#include "synthetic/dynamic_symbols.h"

#include "diag.h"
#include "layout/layout.h"
#include "parallel.h"
#include "resolve/exports.h"
#include "synthetic/copies.h"
#include "synthetic/generated.h"
#include "synthetic/hash_tables.h"
#include "synthetic/slots.h"
#include "synthetic/symbol_entry.h"
#include "synthetic/symbol_span.h"

enum { SYMBOLS_PER_BUCKET = 4, SYMBOLS_PER_PART = 8192, BATCH_SIZE = 32, PREFETCH_DISTANCE = 8 };

typedef struct {
    const Link *link;
    DynamicSymbols *result;
    SymbolSpan *spans; // by object
} Planner;

static bool is_dynamic(const Link *link, uint32_t id) {
    const Binding *binding = &link->bindings->symbols[id];
    if (binding->flags & BINDING_EXPORTED)
        return true;
    if (!is_import(link->bindings->reach[id]))
        return false;
    return is_still_mentioned(link, id) ||
           (binding->entry.unit == OPTIONS_OBJECT && link->resolution->symbols[binding->name].rank == RANK_LIBRARY);
}

// The version goes in .gnu.version, not in the name.
static Str plain_name(const Link *link, const Binding *binding) {
    Str name = name_text(link->resolution, binding->name);
    if (LIKELY(!(binding->flags & BINDING_NAMES_VERSION)))
        return name;
    const char *at = memchr(name.data, '@', name.size);
    return (Str){name.data, at ? (size_t)(at - name.data) : name.size};
}

static void count_task(void *context, size_t object) {
    const Planner *planner = context;
    const Bindings *bindings = planner->link->bindings;
    SymbolSpan span = {0};
    for (uint32_t id = bindings->of[object].first_global; id < bindings->of[object].end; id++)
        if (is_dynamic(planner->link, id))
            span_add(&span, plain_name(planner->link, &bindings->symbols[id]));
    planner->spans[object] = span;
}

static void append(DynamicSymbols *result, SymbolSpan *next, Str name, DynamicSymbol symbol) {
    symbol.name = name.data;
    symbol.name_size = (uint32_t)name.size;
    symbol.name_offset = (uint32_t)next->name_bytes;
    symbol.hash = symbol.is_hashed ? gnu_hash(name) : 0;
    result->items[next->symbols] = symbol;
    span_add(next, name);
}

static void list_task(void *context, size_t object) {
    const Planner *planner = context;
    const Link *link = planner->link;
    const Binding *bindings = link->bindings->symbols;
    SymbolSpan next = planner->spans[object];
    for (uint32_t id = link->bindings->of[object].first_global, end = link->bindings->of[object].end; id < end; id++) {
        if (id + PREFETCH_DISTANCE < end && (bindings[id + PREFETCH_DISTANCE].flags & BINDING_EXPORTED))
            __builtin_prefetch(name_text(link->resolution, bindings[id + PREFETCH_DISTANCE].name).data);
        if (!is_dynamic(link, id))
            continue;
        const Binding *binding = &bindings[id];
        append(planner->result, &next, plain_name(link, binding),
               (DynamicSymbol){.source = id,
                               .is_hashed = (binding->flags & BINDING_EXPORTED) ||
                                            (needs_of(link->needs, id) & NEEDS_CANONICAL_PLT),
                               .is_from_library = (binding->flags & BINDING_EXTERNAL) &&
                                                  link->resolution->symbols[binding->name].rank == RANK_LIBRARY});
    }
}

// As GNU ld does, each version is also an absolute symbol; Debian's symbols files list them.
static void list_nameless(const Link *link, DynamicSymbols *result, SymbolSpan *next) {
    for (uint32_t i = 0; i < link->copies->aliases.count; i++) {
        SymbolEntry source = link->copies->aliases.items[i].source;
        append(result, next,
               str_of(unit_symbol_name(link->resolution->libraries.items[source.unit].unit, source.index)),
               (DynamicSymbol){
                   .source = i, .kind = DYNAMIC_SYMBOL_COPY_ALIAS, .is_hashed = true, .is_from_library = true});
    }
    for (uint32_t i = 0; i < link->bindings->exports->versions.count; i++)
        append(result, next, str_of(link->bindings->exports->versions.items[i].name),
               (DynamicSymbol){.source = i, .kind = DYNAMIC_SYMBOL_VERSION, .is_hashed = true});
}

// A counting sort by bucket.
static void give_indexes(DynamicSymbols *result) {
    result->bucket_count = (uint32_t)max_u64(result->count / SYMBOLS_PER_BUCKET, 1);
    uint32_t *next = result->bucket_ends = NEW_ARRAY(uint32_t, result->bucket_count), index = 1;
    FOR_EACH (symbol, *result) {
        symbol->index = symbol->is_hashed ? symbol->hash % result->bucket_count : index++;
        if (symbol->is_hashed)
            next[symbol->index]++;
    }
    result->first_hashed = index;
    result->in_table_order = NEW_ARRAY(uint32_t, result->count);
    for (uint32_t bucket = 0; bucket < result->bucket_count; bucket++) {
        uint32_t size = next[bucket];
        next[bucket] = index;
        index += size;
    }
    FOR_EACH (symbol, *result) {
        if (symbol->is_hashed)
            symbol->index = next[symbol->index]++;
        result->in_table_order[symbol->index - 1] = (uint32_t)(symbol - result->items);
        if (symbol->kind == DYNAMIC_SYMBOL_OWN)
            result->index_of[symbol->source] = symbol->index;
    }
}

DynamicSymbols *plan_dynamic_symbols(const Link *link) {
    DynamicSymbols *result = NEW(DynamicSymbols);
    if (!link->resolution->is_dynamic)
        return result;
    size_t object_count = link->resolution->objects.count;
    Planner planner = {link, result, NEW_ARRAY(SymbolSpan, object_count + 1)};
    parallel_for(object_count, count_task, &planner);
    SymbolSpan next = turn_into_starts(planner.spans, object_count, (SymbolSpan){0, 1});

    result->items =
        NEW_ARRAY(DynamicSymbol, next.symbols + link->copies->aliases.count + link->bindings->exports->versions.count);
    result->index_of = NEW_ARRAY(uint32_t, link->bindings->count);
    parallel_for(object_count, list_task, &planner);
    list_nameless(link, result, &next);
    if (next.name_bytes > INT32_MAX)
        diag_fatal("the names of the dynamic symbols exceed the limit of 2 GiB");
    result->count = next.symbols;
    result->names_end = (uint32_t)next.name_bytes;
    give_indexes(result);
    return result;
}

SymbolEntry library_source(const Link *link, const DynamicSymbol *symbol) {
    if (symbol->kind == DYNAMIC_SYMBOL_COPY_ALIAS)
        return link->copies->aliases.items[symbol->source].source;
    return link->resolution->symbols[link->bindings->symbols[symbol->source].name].definition;
}

static OutputSymbol describe(const Link *link, const DynamicSymbol *symbol) {
    if (LIKELY(symbol->kind == DYNAMIC_SYMBOL_OWN))
        return describe_symbol(link, symbol->source);
    if (symbol->kind == DYNAMIC_SYMBOL_VERSION)
        return (OutputSymbol){{.info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), .section = SHN_ABS}, 0};
    const CopyAlias *alias = &link->copies->aliases.items[symbol->source];
    const ElfSymbol *source =
        &link->resolution->libraries.items[alias->source.unit].unit->symbols.items[alias->source.index];
    OutputSymbol output = describe_symbol(link, alias->id);
    output.symbol.info = source->info;
    output.symbol.size = source->size;
    return output;
}

static uint64_t size(const Link *link) {
    return link->resolution->is_dynamic ? (link->dynamic_symbols->count + (uint64_t)1) * sizeof(ElfSymbol) : 0;
}

// Neighbours in the table are strangers in memory, so each step of the look-up is taken for a batch at once.
static void write_batch(const Link *link, const uint32_t *places, size_t count, ElfSymbolCursor *cursor) {
    const DynamicSymbol *symbols = link->dynamic_symbols->items;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&symbols[places[i]]);
    for (size_t i = 0; i < count; i++) {
        if (symbols[places[i]].kind == DYNAMIC_SYMBOL_OWN) {
            __builtin_prefetch(&link->bindings->symbols[symbols[places[i]].source]);
            __builtin_prefetch(&link->slots->places[symbols[places[i]].source]);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (symbols[places[i]].kind == DYNAMIC_SYMBOL_OWN)
            prefetch_description(link, symbols[places[i]].source);
    for (size_t i = 0; i < count; i++) {
        const DynamicSymbol *symbol = &symbols[places[i]];
        OutputSymbol output = describe(link, symbol);
        output.symbol.name = symbol->name_size != 0 ? symbol->name_offset : 0;
        elf_put_named_symbol(cursor, output.symbol, output.section);
    }
}

static void write_part(const Link *link, Draft *draft, size_t part) {
    Range range = task_range(part, SYMBOLS_PER_PART, link->dynamic_symbols->count);
    ElfSymbolCursor cursor = {.symbols = draft_part(draft, OUT_DYNSYM, (range.begin + 1) * sizeof(ElfSymbol),
                                                    (range.end - range.begin) * sizeof(ElfSymbol))};
    for (size_t i = range.begin; i < range.end; i += BATCH_SIZE)
        write_batch(link, link->dynamic_symbols->in_table_order + i, min_u64(BATCH_SIZE, range.end - i), &cursor);
}

static size_t part_count(const Link *link) {
    return divide_up(link->dynamic_symbols->count, SYMBOLS_PER_PART);
}

static uint32_t first_global(const Link *link) {
    (void)link;
    return 1;
}

const Generator dynamic_symbols_generator = {size, NULL, write_part, part_count, first_global};
