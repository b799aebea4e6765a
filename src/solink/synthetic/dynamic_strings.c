#include "synthetic/dynamic_strings.h"

#include "parallel.h"
#include "synthetic/dynamic_symbols.h"
#include "synthetic/generated.h"

enum { NAMES_PER_PART = 8192, PREFETCH_DISTANCE = 8 };

uint32_t add_dynamic_string(DynamicStrings *strings, const char *text) {
    uint32_t offset = strings->start + (uint32_t)strings->text.count;
    do
        PUSH(strings->text, *text);
    while (*text++ != '\0');
    return offset;
}

static uint32_t add_entry(DynamicStrings *strings, int64_t tag, const char *text) {
    uint32_t offset = text ? add_dynamic_string(strings, text) : 0;
    if (text)
        PUSH(strings->entries, (ElfDynamic){tag, offset});
    return offset;
}

// The loader reads only a program's auditors, so it takes over those of its libraries.
static const char *dependency_auditors(const Link *link) {
    const char *list = link->options->dynamic.dependency_audit;
    FOR_EACH (library, link->resolution->needed) {
        const char *audit = link->resolution->libraries.items[*library].unit->library.audit;
        if (audit && !(list && strstr(arena_format(":%s:", list), arena_format(":%s:", audit))))
            list = list ? arena_format("%s:%s", list, audit) : audit;
    }
    return list;
}

DynamicStrings *plan_dynamic_strings(const Link *link) {
    const DynamicOptions *options = &link->options->dynamic;
    DynamicStrings *strings = NEW(DynamicStrings);
    strings->start = link->dynamic_symbols->names_end;
    strings->sonames = NEW_ARRAY(uint32_t, link->resolution->libraries.count);
    FOR_EACH (library, link->resolution->needed)
        strings->sonames[*library] =
            add_entry(strings, DT_NEEDED, link->resolution->libraries.items[*library].unit->library.soname);
    add_entry(strings, DT_SONAME, options->soname);
    add_entry(strings, options->old_tags ? DT_RPATH : DT_RUNPATH, options->run_path);
    FOR_EACH (name, options->filters)
        add_entry(strings, DT_FILTER, *name);
    FOR_EACH (name, options->auxiliary_filters)
        add_entry(strings, DT_AUXILIARY, *name);
    add_entry(strings, DT_AUDIT, options->audit);
    add_entry(strings, DT_DEPAUDIT, dependency_auditors(link));
    return strings;
}

static uint64_t size(const Link *link) {
    return link->resolution->is_dynamic ? link->dynamic_strings->start + link->dynamic_strings->text.count : 0;
}

static void write_names(const DynamicSymbols *symbols, Draft *draft, Range range) {
    const DynamicSymbol *items = symbols->items;
    uint32_t begin = items[range.begin].name_offset;
    uint32_t end = range.end < symbols->count ? items[range.end].name_offset : symbols->names_end;
    ElfSymbolCursor cursor = {.strings = draft_part(draft, OUT_DYNSTR, begin, end - begin)};
    for (size_t i = range.begin; i < range.end; i++) {
        if (i + PREFETCH_DISTANCE < range.end)
            prefetch_range(items[i + PREFETCH_DISTANCE].name, items[i + PREFETCH_DISTANCE].name_size);
        elf_put_string(&cursor, (Str){items[i].name, items[i].name_size});
    }
}

// The first part is all but the names of symbols.
static void write_part(const Link *link, Draft *draft, size_t part) {
    const DynamicStrings *strings = link->dynamic_strings;
    if (part != 0)
        write_names(link->dynamic_symbols, draft, task_range(part - 1, NAMES_PER_PART, link->dynamic_symbols->count));
    else if (strings->text.count != 0)
        memcpy(draft_part(draft, OUT_DYNSTR, strings->start, strings->text.count), strings->text.items,
               strings->text.count);
}

static size_t part_count(const Link *link) {
    return 1 + divide_up(link->dynamic_symbols->count, NAMES_PER_PART);
}

const Generator dynamic_strings_generator = {size, NULL, write_part, part_count};
