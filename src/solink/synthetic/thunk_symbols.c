#include "synthetic/thunk_symbols.h"

#include "resolve/bindings.h"

static const char prefix[] = "__";

// With these, the names are GNU ld's.
static const char *suffix_of(const Thunk *thunk) {
    return thunk->kind == THUNK_LANDING ? "_bti_veneer" : "_veneer";
}

static const char *subject_of(const Link *link, const Thunk *thunk) {
    if (thunk->kind == THUNK_DETOUR)
        return "erratum";
    const Binding *binding = &link->bindings->symbols[thunk->symbol];
    return binding->name != 0
               ? name_text(link->resolution, binding->name).data
               : unit_symbol_name(object_unit(link->resolution, binding->entry.unit), binding->entry.index);
}

SymbolSpan count_thunk_symbols(const Link *link) {
    const SymbolOptions *options = &link->options->symbols;
    SymbolSpan span = {0};
    if (options->strip == STRIP_ALL || options->discard == DISCARD_ALL || options->has_retained)
        return span;
    FOR_EACH (island, link->layout->thunks->islands) {
        if ((*island)->thunks.count == 0)
            continue;
        span.symbols += 1 + (uint32_t)(*island)->thunks.count;
        span.name_bytes += elf_string_size(str_of(link->target->thunks->code_marker));
        FOR_EACH (thunk, (*island)->thunks)
            span.name_bytes += sizeof prefix + strlen(subject_of(link, *thunk)) + strlen(suffix_of(*thunk));
    }
    return span;
}

static void write_island_symbols(const Link *link, const Island *island, ElfSymbolCursor *cursor) {
    const ThunkRules *rules = link->target->thunks;
    uint32_t section = link->layout->outputs[island->section.output].index;
    elf_put_symbol(cursor, str_of(rules->code_marker), (ElfSymbol){.value = island->section.address}, section);
    for (size_t i = 0; i < island->thunks.count; i++) {
        const Thunk *thunk = island->thunks.items[i];
        ElfSymbol symbol = {.info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
                            .value = island->section.address + i * rules->size,
                            .size = rules->size};
        const char *name = arena_format("%s%s%s", prefix, subject_of(link, thunk), suffix_of(thunk));
        elf_put_symbol(cursor, str_of(name), symbol, section);
    }
}

void write_thunk_symbols(const Link *link, ElfSymbolCursor cursor) {
    FOR_EACH (island, link->layout->thunks->islands)
        if ((*island)->thunks.count != 0)
            write_island_symbols(link, *island, &cursor);
}
