#include "report/undefined.h"

#include "parallel.h"
#include "report/fault.h"
#include "report/hints/hints.h"
#include "report/site.h"
#include "resolve/exports.h"
#include "scan/needs.h"

enum { USERS_SHOWN = 3 };

typedef struct {
    uint32_t id;
    ReportLevel level;
    Site users[USERS_SHOWN]; // one in each function
    uint32_t user_count;
    Range last_function; // around the last of them
    bool has_more_users;
    uint32_t object_count, last_object; // the latter from 1
} Undefined;

typedef struct {
    const Link *link;
    VECTOR(Undefined) list;
} Report;

static void report(const Link *link, ReportLevel level, const char *text) {
    if (level == REPORT_ERROR)
        report_fault(link, text);
    else
        diag_warning("%s", text);
}

static void find_undefined(Report *work) {
    const Link *link = work->link;
    for (size_t object = 0; object < link->resolution->objects.count; object++) {
        FOR_EACH (id, link->bindings->of[object].undefined) {
            ReportLevel level = undefined_report_level(link, link->bindings->symbols[*id].name);
            if (level != REPORT_NONE && (needs_of(link->needs, *id) & NEEDS_MENTION))
                PUSH(work->list, (Undefined){*id, level});
        }
    }
}

static void note_use(Undefined *undefined, uint32_t object, Site site, uint32_t limit) {
    undefined->object_count += undefined->last_object != object + 1;
    undefined->last_object = object + 1;
    const Site *last = undefined->user_count ? &undefined->users[undefined->user_count - 1] : NULL;
    if (last && last->unit == site.unit && last->section == site.section &&
        site.offset >= undefined->last_function.begin && site.offset < undefined->last_function.end)
        return;
    if (undefined->user_count == limit) {
        undefined->has_more_users = true;
        return;
    }
    undefined->users[undefined->user_count++] = site;
    uint32_t function = enclosing_symbol(site);
    const ElfSymbol *symbol = &site.unit->symbols.items[function];
    undefined->last_function = function ? (Range){symbol->value, symbol->value + symbol->size} : (Range){0, SIZE_MAX};
}

// Finding a function takes a pass over its object's symbols, so past the detailed messages only the object is named.
static void find_users(const Report *work) {
    const Link *link = work->link;
    uint32_t *place_of = NEW_ARRAY(uint32_t, link->bindings->count),
             limit = link->options->report.warn_once ? 1 : USERS_SHOWN;
    for (uint32_t i = 0; i < work->list.count; i++)
        place_of[work->list.items[i].id] = i + 1;
    for (uint32_t object = 0; object < link->resolution->objects.count; object++) {
        const Unit *unit = object_unit(link->resolution, object);
        FOR_EACH (section, link->sections->of[object]) {
            for (uint32_t i = 0; is_live(section) && is_loaded(section) && i < section->relocation_count; i++) {
                const ElfRela *relocation = &section->relocations[i];
                uint32_t place = relocation->symbol < unit->symbols.count
                                     ? place_of[link->bindings->of[object].ids[relocation->symbol]]
                                     : 0;
                if (place != 0)
                    note_use(&work->list.items[place - 1], object,
                             (Site){unit, place <= DETAILED_MESSAGES ? section->index : 0, relocation->offset}, limit);
            }
        }
    }
}

static const char *describe(const Link *link, const Undefined *undefined) {
    const Symbol *symbol = &link->resolution->symbols[link->bindings->symbols[undefined->id].name];
    TextList lines = {0};
    PUSH(lines, arena_format("undefined symbol: %s%s", shown_symbol(link, undefined->id),
                             symbol->visibility == STV_DEFAULT ? "" : " (hidden)"));
    for (size_t i = 0; i < undefined->user_count; i++)
        PUSH(lines, arena_format("used by %s", describe_site(link, undefined->users[i], true)));
    if (undefined->has_more_users && !link->options->report.warn_once)
        PUSH(lines, undefined->object_count == 1
                        ? "and by more in that file"
                        : arena_format("and by more, in %u files in all", undefined->object_count));
    return arena_join(lines.items, lines.count, "\n  ");
}

void report_undefined_in_objects(const Link *link) {
    Report work = {link};
    find_undefined(&work);
    if (work.list.count == 0)
        return;
    Hints hints = {0};
    for (size_t i = 0; i < min_u64(work.list.count, DETAILED_MESSAGES); i++)
        PUSH(hints, (Hint){link->bindings->symbols[work.list.items[i].id].name});
    find_hints(link, &hints);
    find_users(&work);
    for (size_t i = 0; i < work.list.count; i++)
        report(link, work.list.items[i].level,
               arena_format("%s%s", describe(link, &work.list.items[i]), i < hints.count ? hints.items[i].text : ""));
}

// What libraries lack, each name once, with the first library that does.
typedef struct {
    Hints hints;
    VECTOR(const Unit *) users;
    TextMap seen;
} Lacks;

static void check_library(const Link *link, const Unit *library, Lacks *lacks) {
    for (uint32_t i = 0; i < unit_global_count(library); i++) {
        const Mention *mention = &library->mentions[i];
        if (mention->role != ROLE_USES && mention->role != ROLE_USES_VERSION)
            continue;
        const Symbol *symbol = &link->resolution->symbols[mention->name];
        const Binding *binding = &link->bindings->symbols[link->bindings->id_of_name[mention->name]];
        if ((symbol->flags & SYMBOL_IN_LIBRARY) || (binding->flags & BINDING_EXPORTED) ||
            (!is_defined_here(symbol) && (symbol->flags & SYMBOL_USED_STRONGLY)) ||
            (*text_map_entry(&lacks->seen, name_text(link->resolution, mention->name)))++ != 0)
            continue;
        PUSH(lacks->hints, (Hint){mention->name, CLUE_NONE, ""});
        PUSH(lacks->users, library);
    }
}

static const char *hidden_definition_hint(const Link *link, const Symbol *symbol) {
    return arena_format("\n  %s defines it, but as a hidden or local symbol" DIAG_FIX
                        "export it, so that the library can reach it",
                        unit_name(defining_unit(link->resolution, symbol)));
}

void report_undefined_in_libraries(const Link *link) {
    if (link->options->symbols.undefined_in_libraries == REPORT_NONE)
        return;
    FOR_EACH (missing, link->resolution->missing_dependencies)
        diag_warning("%s, needed by %s, is not found (try -rpath or -rpath-link)", missing->name, missing->user->path);
    Lacks lacks = {0};
    FOR_EACH (library, link->resolution->libraries)
        if (library->state != LIBRARY_UNUSED)
            check_library(link, library->unit, &lacks);
    if (lacks.hints.count != 0)
        find_hints(link, &(Hints){lacks.hints.items, min_u64(lacks.hints.count, DETAILED_MESSAGES)});
    for (size_t i = 0; i < lacks.hints.count; i++) {
        const Hint *hint = &lacks.hints.items[i];
        const Symbol *symbol = &link->resolution->symbols[hint->name];
        report(link, link->options->symbols.undefined_in_libraries,
               arena_format("undefined symbol: %s\n  used by %s%s",
                            shown_name(link, name_text(link->resolution, hint->name)), lacks.users.items[i]->path,
                            is_defined_here(symbol) ? hidden_definition_hint(link, symbol) : hint->text));
    }
}
