#include "report/why.h"

#include "demangle.h"
#include "report/hints/hints.h"
#include "report/names.h"
#include "report/requests.h"
#include "report/site.h"
#include "resolve/bindings.h"

#include <ctype.h>
#include <stdio.h>

typedef struct {
    const Link *link;
    Requests requests;
} Explainer;

// Only names that hold the last identifier before any bracket are worth demangling.
static const char *last_identifier(const char *text) {
    size_t end = strcspn(text, "(<["), begin = end;
    while (begin > 0 && (isalnum((uint8_t)text[begin - 1]) || text[begin - 1] == '_'))
        begin--;
    return strstr(text, "operator") ? "" : arena_text((Str){text + begin, end - begin});
}

IdList names_meant_by(const Link *link, const char *text) {
    const Resolution *resolution = link->resolution;
    IdList names = {0};
    const Symbol *exact = find_symbol(resolution, text);
    if (exact && (exact->flags & (SYMBOL_MENTIONED | SYMBOL_USED_BY_LIBRARY))) {
        PUSH(names, (uint32_t)(exact - resolution->symbols));
        return names;
    }
    const char *identifier = last_identifier(text);
    for (uint32_t object = 0; object < resolution->objects.count; object++) {
        const Unit *unit = object_unit(resolution, object);
        for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
            uint32_t name = unit_mention(unit, i)->name;
            SymbolEntry first = resolution->symbols[name].user;
            Str spelling = name_text(resolution, name);
            if (first.unit != object || first.index != i ||
                !memmem(spelling.data, spelling.size, identifier, strlen(identifier)))
                continue;
            const char *demangled = demangle(spelling);
            if (demangled && (text_equal(demangled, text) || text_equal(name_without_signature(spelling), text)))
                PUSH(names, name);
        }
    }
    return names;
}

static const char *describe_use(const Link *link, Request request, uint32_t name) {
    const char *used = shown_name(link, name_text(link->resolution, name));
    if (!request.unit || request.unit->kind == UNIT_INTERNAL)
        return arena_format("%s asks for %s", request.unit ? "an option or a script" : "the link", used);
    return arena_format("%s uses %s", describe_site(link, first_use_site(request.unit, request.symbol), false), used);
}

// Adds the steps that lead to the requester, last first. An object was asked for by an earlier one, so this ends.
static void trace_back(const Explainer *explainer, Request request, TextList *steps) {
    const Link *link = explainer->link;
    while (request.object != NO_OBJECT && request.unit->kind != UNIT_INTERNAL) {
        uint32_t name = link->resolution->objects.items[request.object].fetched_for;
        const char *file = unit_name(request.unit);
        if (name == 0) {
            PUSH(*steps,
                 arena_format("%s is %s", file, request.unit->member.size ? "linked by --whole-archive" : "an input"));
            return;
        }
        request = first_request(&explainer->requests, name, request.object);
        PUSH(*steps, arena_format("%s, which brings in %s", describe_use(link, request, name), file));
    }
}

static void print_chain(const Explainer *explainer, const char *subject, Request request, const char *last_step) {
    TextList steps = {0};
    if (last_step)
        PUSH(steps, last_step);
    trace_back(explainer, request, &steps);
    printf("why %s:\n", subject);
    while (steps.count != 0)
        printf("  %s\n", steps.items[--steps.count]);
}

static Request object_as_request(const Link *link, uint32_t object) {
    return (Request){object_unit(link->resolution, object), object};
}

static void explain_symbol(const Explainer *explainer, uint32_t name) {
    const Link *link = explainer->link;
    const Symbol *symbol = &link->resolution->symbols[name];
    const char *subject = shown_name(link, name_text(link->resolution, name));
    if (is_defined_here(symbol)) {
        print_chain(explainer, subject, object_as_request(link, symbol->definition.unit),
                    arena_format("%s defines %s", unit_name(defining_unit(link->resolution, symbol)), subject));
        return;
    }
    Request request = first_request(&explainer->requests, name, NO_OBJECT);
    if (!request.unit && (symbol->flags & SYMBOL_MENTIONED)) // only weakly
        request = (Request){object_unit(link->resolution, symbol->user.unit), symbol->user.unit, symbol->user.index};
    print_chain(
        explainer, subject, request,
        arena_format("%s, which %s defines", describe_use(link, request, name),
                     symbol->rank == RANK_LIBRARY ? defining_unit(link->resolution, symbol)->path : "no input"));
}

static bool names_file(const char *text, const char *path) {
    const char *option = library_option(path);
    return text_equal(text, path) || text_equal(text, base_name(path)) || (option && text_equal(text, option));
}

// An archive stands for the first of its members that joined.
static bool explain_objects(const Explainer *explainer, const char *text) {
    const Resolution *resolution = explainer->link->resolution;
    TextMap archives = {0};
    bool is_found = false;
    for (uint32_t i = 0; i < resolution->objects.count; i++) {
        const Unit *unit = object_unit(resolution, i);
        const char *member = arena_text(unit->member), *name = unit_name(unit);
        if ((*member && (names_file(text, member) || text_equal(text, name) ||
                         text_equal(text, arena_format("%s(%s)", base_name(unit->path), member)))) ||
            (names_file(text, unit->path) && (*text_map_entry(&archives, str_of(unit->path)))++ == 0)) {
            print_chain(explainer, name, object_as_request(explainer->link, i), NULL);
            is_found = true;
        }
    }
    return is_found;
}

// The first name that an object uses and the library gives; or 0.
static uint32_t first_name_from(const Resolution *resolution, const Unit *library) {
    FOR_EACH (object, resolution->objects) {
        for (uint32_t i = 0; i < unit_global_count(object->unit); i++) {
            uint32_t name = resolved_name(resolution, &object->unit->mentions[i]);
            const Symbol *symbol = &resolution->symbols[name];
            if (symbol->rank == RANK_LIBRARY && object->unit->mentions[i].role == ROLE_USES &&
                defining_unit(resolution, symbol) == library)
                return name;
        }
    }
    return 0;
}

static const char *describe_idle_library(const Resolution *resolution, const LinkedLibrary *library) {
    if (library->state == LIBRARY_UNUSED)
        return "no object uses it, so --as-needed leaves it out";
    if (library->state == LIBRARY_NEEDED)
        return "it is an input that no object depends on; --as-needed would leave it out";
    FOR_EACH (user, resolution->libraries)
        FOR_EACH (needed, user->unit->library.needed)
            if (user->state != LIBRARY_UNUSED && text_equal(*needed, library->unit->library.soname))
                return arena_format("%s needs it; the output itself does not", user->unit->path);
    return "another library needs it; the output itself does not";
}

static void explain_library(const Explainer *explainer, const LinkedLibrary *library) {
    const Link *link = explainer->link;
    const char *soname = library->unit->library.soname;
    uint32_t name = library->needed_for ? library->needed_for : first_name_from(link->resolution, library->unit);
    Request request = first_request(&explainer->requests, name, NO_OBJECT);
    print_chain(explainer, soname, request,
                name ? arena_format("%s, which %s defines", describe_use(link, request, name), library->unit->path)
                     : describe_idle_library(link->resolution, library));
}

// A library that --as-needed passed over may have been taken later.
static bool explain_libraries(const Explainer *explainer, const char *text) {
    const LinkedLibrary *found = NULL;
    FOR_EACH (library, explainer->link->resolution->libraries) {
        const char *soname = library->unit->library.soname;
        if ((names_file(text, library->unit->path) || names_file(text, soname) ||
             (ends_with(text, ".so") && starts_with(soname, text))) &&
            (!found || found->state == LIBRARY_UNUSED))
            found = library;
    }
    if (found)
        explain_library(explainer, found);
    return found != NULL;
}

static bool names_archive(const Link *link, const char *text) {
    FOR_EACH (archive, link->inputs->archives)
        if ((*archive)->path && names_file(text, (*archive)->path))
            return true;
    return false;
}

static bool explain(const Explainer *explainer, const char *text) {
    if (explain_objects(explainer, text) || explain_libraries(explainer, text))
        return true;
    IdList names = names_meant_by(explainer->link, text);
    FOR_EACH (name, names)
        explain_symbol(explainer, *name);
    return names.count != 0;
}

void explain_inputs(const Link *link) {
    if (link->options->report.explained.count == 0)
        return;
    Link earlier = link_before_lto(link);
    Explainer explainer = {&earlier, find_requests(earlier.resolution)};
    FOR_EACH (text, link->options->report.explained)
        if (!explain(&explainer, *text) &&
            !(link->resolution_before_lto && explain(&(Explainer){link, find_requests(link->resolution)}, *text)))
            printf("why %s:\n  %s\n", *text,
                   names_archive(link, *text) ? "it is an input, but none of its members is needed"
                                              : "no global symbol, member or library of that name is in the link");
}
