#include "synthetic/dynamic_strings.h"

#include "synthetic/dynamic_symbols.h"
#include "synthetic/generated.h"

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

static void write(const Link *link, uint8_t *contents, size_t task) {
    (void)task;
    const DynamicStrings *strings = link->dynamic_strings;
    if (strings->text.count != 0)
        memcpy(contents + strings->start, strings->text.items, strings->text.count);
}

const Generator dynamic_strings_generator = {size, write};
