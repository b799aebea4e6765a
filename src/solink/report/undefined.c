#include "report/undefined.h"

#include "diag.h"
#include "resolve/exports.h"
#include "scan/needs.h"

enum { USES_SHOWN = 3 };

typedef struct {
    uint32_t id;
    ReportLevel level;
    uint32_t use_count;
    const char *uses;
} Undefined;

typedef VECTOR(Undefined) UndefinedList;

static void report(const Link *link, ReportLevel level, const char *text) {
    if (level == REPORT_ERROR && !link->options->keep_going)
        diag_error("%s", text);
    else
        diag_warning("%s", text);
}

static UndefinedList find_undefined(const Link *link) {
    UndefinedList list = {0};
    for (size_t object = 0; object < link->resolution->objects.count; object++) {
        FOR_EACH (id, link->bindings->of[object].undefined) {
            ReportLevel level = undefined_report_level(link, link->bindings->symbols[*id].name);
            if (level != REPORT_NONE && (needs_of(link->needs, *id) & NEEDS_MENTION))
                PUSH(list, (Undefined){*id, level, 0, ""});
        }
    }
    return list;
}

static void find_uses(const Link *link, const UndefinedList *list) {
    uint32_t *place_of = NEW_ARRAY(uint32_t, link->bindings->count);
    for (uint32_t i = 0; i < list->count; i++)
        place_of[list->items[i].id] = i + 1;
    for (size_t object = 0; object < link->resolution->objects.count; object++) {
        uint32_t symbol_count = object_unit(link->resolution, object)->symbols.count;
        FOR_EACH (section, link->sections->of[object]) {
            for (uint32_t i = 0; is_live(section) && is_loaded(section) && i < section->relocation_count; i++) {
                const ElfRela *relocation = &section->relocations[i];
                uint32_t place = relocation->symbol < symbol_count
                                     ? place_of[link->bindings->of[object].ids[relocation->symbol]]
                                     : 0;
                Undefined *undefined = place ? &list->items[place - 1] : NULL;
                if (undefined && undefined->use_count++ < (link->options->report.warn_once ? 1 : USES_SHOWN))
                    undefined->uses = arena_format("%s\n  used by %s", undefined->uses,
                                                   section_location(link, section, relocation->offset));
            }
        }
    }
}

static const char *dependency_hint(const Link *link, uint32_t name) {
    FOR_EACH (library, link->resolution->libraries)
        for (uint32_t i = 0; library->state == LIBRARY_DEPENDENCY && i < unit_global_count(library->unit); i++)
            if (library->unit->mentions[i].name == name && library->unit->mentions[i].role == ROLE_DEFINES)
                return arena_format("\n  %s defines it, but only another library needs that one: add it to the link",
                                    library->unit->path);
    return "";
}

void report_undefined_in_objects(const Link *link) {
    UndefinedList list = find_undefined(link);
    if (list.count != 0)
        find_uses(link, &list);
    FOR_EACH (undefined, list) {
        uint32_t name = link->bindings->symbols[undefined->id].name;
        const Symbol *symbol = &link->resolution->symbols[name];
        report(link, undefined->level,
               arena_format("undefined symbol: %s%s%s%s%s", shown_symbol(link, undefined->id),
                            symbol->visibility == STV_DEFAULT ? "" : " (hidden)", undefined->uses,
                            undefined->use_count > USES_SHOWN && !link->options->report.warn_once
                                ? arena_format("\n  and %u more times", undefined->use_count - USES_SHOWN)
                                : "",
                            symbol->flags & SYMBOL_IN_DEPENDENCY ? dependency_hint(link, name) : ""));
    }
}

static void check_library(const Link *link, const Unit *library) {
    for (uint32_t i = 0; i < unit_global_count(library); i++) {
        const Mention *mention = &library->mentions[i];
        if (mention->role != ROLE_USES && mention->role != ROLE_USES_VERSION)
            continue;
        const Symbol *symbol = &link->resolution->symbols[mention->name];
        const Binding *binding = &link->bindings->symbols[link->bindings->id_of_name[mention->name]];
        if ((symbol->flags & SYMBOL_IN_LIBRARY) || (binding->flags & BINDING_EXPORTED) ||
            (!is_defined_here(symbol) && (symbol->flags & SYMBOL_USED_STRONGLY)))
            continue;
        const char *hint = is_defined_here(symbol) ? arena_format("\n  %s defines it, but as a hidden or local symbol",
                                                                  unit_name(defining_unit(link->resolution, symbol)))
                                                   : "";
        report(link, link->options->symbols.undefined_in_libraries,
               arena_format("undefined symbol: %s\n  used by %s%s",
                            shown_name(link, name_text(link->resolution, mention->name)), library->path, hint));
    }
}

void report_undefined_in_libraries(const Link *link) {
    if (link->options->symbols.undefined_in_libraries == REPORT_NONE)
        return;
    FOR_EACH (missing, link->resolution->missing_dependencies)
        diag_warning("%s, needed by %s, is not found (try -rpath or -rpath-link)", missing->name, missing->user->path);
    FOR_EACH (library, link->resolution->libraries)
        if (library->state != LIBRARY_UNUSED)
            check_library(link, library->unit);
}
