// Which shared libraries the output needs, and which are loaded only because those need them.
#include "resolve/resolver.h"

#include "input/library.h"
#include "input/search.h"

static LinkedLibrary *find_library(const Resolution *result, const char *soname, LibraryState state) {
    FOR_EACH (library, result->libraries)
        if (library->state == state && text_equal(library->unit->library.soname, soname))
            return library;
    return NULL;
}

static bool is_dependency_of_needed(const Resolution *result, const char *soname) {
    FOR_EACH (library, result->libraries)
        if (library->state == LIBRARY_NEEDED)
            FOR_EACH (name, library->unit->library.needed)
                if (text_equal(*name, soname))
                    return true;
    return false;
}

// Under --as-needed a library is needed if it defines what an object uses, or what another library uses without
// naming this one itself. Returns that name, or 0.
static uint32_t reason_to_need(const Resolver *resolver, const Unit *unit) {
    const Resolution *result = resolver->result;
    unsigned reasons = SYMBOL_USED_STRONGLY;
    if (!is_dependency_of_needed(result, unit->library.soname))
        reasons |= SYMBOL_REQUIRED_BY_LIBRARY;
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
        const Mention *mention = unit_mention(unit, i);
        const Symbol *symbol = &result->symbols[mention->name];
        if ((symbol->flags & reasons) && mention->role == ROLE_DEFINES && library_definition_wins(symbol, unit, i) &&
            (!resolver->is_second_try || resolver_would_fail(resolver, symbol)))
            return mention->name;
    }
    return 0;
}

static void activate(Resolver *resolver, LinkedLibrary *library, LibraryState state, uint32_t reason) {
    library->state = state;
    library->needed_for = reason;
    resolver_enter_library(resolver, (uint32_t)(library - resolver->result->libraries.items));
}

static LinkedLibrary *append(Resolution *result, Unit *unit, bool copies_dependencies) {
    PUSH(result->libraries, (LinkedLibrary){unit, LIBRARY_UNUSED, .copies_dependencies = copies_dependencies});
    return &result->libraries.items[result->libraries.count - 1];
}

void resolver_visit_library(Resolver *resolver, Unit *unit, InputFlags flags) {
    Resolution *result = resolver->result;
    if (find_library(result, unit->library.soname, LIBRARY_NEEDED))
        return;
    uint32_t reason = flags.as_needed ? reason_to_need(resolver, unit) : 0;
    if (!flags.as_needed || reason != 0)
        activate(resolver, append(result, unit, flags.copy_dt_needed), LIBRARY_NEEDED, reason);
    else if (!find_library(result, unit->library.soname, LIBRARY_UNUSED))
        append(result, unit, flags.copy_dt_needed);
}

// An object's NAME@@VERSION also answers to NAME@VERSION.
static bool bind_to_object(Resolution *result, Symbol *symbol, uint32_t plain, const char *version) {
    Symbol *definition = &result->symbols[plain];
    if (!is_defined_here(definition))
        return false;
    const char *marker =
        strstr(unit_symbol_name(defining_unit(result, definition), definition->definition.index), "@@");
    if (!marker || !text_equal(marker + 2, version))
        return false;
    *symbol = (Symbol){.redirect = plain};
    return true;
}

static void bind_to_library(Resolver *resolver, uint32_t name, uint32_t plain, const char *version) {
    Resolution *result = resolver->result;
    Symbol *symbol = &result->symbols[name];
    for (uint32_t number = 0; number < result->libraries.count; number++) {
        LinkedLibrary *library = &result->libraries.items[number];
        const Unit *unit = library->unit;
        if (library->state == LIBRARY_UNUSED &&
            (!(symbol->flags & SYMBOL_USED_STRONGLY) || find_library(result, unit->library.soname, LIBRARY_NEEDED)))
            continue;
        for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
            if (unit_mention(unit, i)->name != plain || unit_mention(unit, i)->role < ROLE_DEFINES_OLD_VERSION)
                continue;
            const char *defined = library_version_name(unit, i);
            if (!defined || !text_equal(defined, version))
                continue;
            symbol->rank = RANK_LIBRARY;
            symbol->definition = (SymbolEntry){number, i};
            if (library->state == LIBRARY_UNUSED)
                activate(resolver, library, LIBRARY_NEEDED, name);
            return;
        }
    }
}

void resolver_bind_versioned_uses(Resolver *resolver) {
    Resolution *result = resolver->result;
    FOR_EACH (name, resolver->versioned_uses) {
        Symbol *symbol = &result->symbols[*name];
        Str text = name_text(result, *name);
        const char *at = memchr(text.data, '@', text.size);
        if (!at || symbol->rank != RANK_UNDEFINED || symbol->redirect != 0)
            continue;
        uint32_t plain = intern_find(resolver->names, (Str){text.data, (size_t)(at - text.data)});
        if (plain != NOT_INTERNED && !bind_to_object(result, symbol, plain, at + 1))
            bind_to_library(resolver, *name, plain, at + 1);
    }
}

static Unit *open_dependency(Resolver *resolver, const Unit *user, const char *name) {
    InputFile file;
    if (!search_dependency(resolver->options, resolver->inputs->target, user, name, &file))
        return NULL;
    Unit *unit = NEW(Unit);
    *unit = (Unit){.kind = UNIT_LIBRARY, .path = file.path, .bytes = file.bytes, .library.soname = name};
    units_prepare(&unit, 1, resolver->names, resolver->inputs->target);
    resolver_make_room(resolver);
    PUSH(resolver->inputs->paths, file.path);
    return unit->error ? NULL : unit;
}

// A library without a soname is known to its users by the name of its file.
static LinkedLibrary *find_by_any_name(const Resolution *result, const char *name) {
    LinkedLibrary *found = NULL;
    FOR_EACH (library, result->libraries)
        if ((text_equal(library->unit->library.soname, name) || text_equal(base_name(library->unit->path), name)) &&
            (!found || found->state == LIBRARY_UNUSED))
            found = library;
    return found;
}

static bool defines_what_objects_lack(const Resolution *result, const Unit *unit) {
    for (uint32_t i = 0; i < unit_global_count(unit); i++) {
        const Symbol *symbol = &result->symbols[unit->mentions[i].name];
        if (unit->mentions[i].role == ROLE_DEFINES && symbol->rank == RANK_UNDEFINED &&
            (symbol->flags & SYMBOL_USED_STRONGLY))
            return true;
    }
    return false;
}

static void load_dependency(Resolver *resolver, LinkedLibrary user, const char *name) {
    Resolution *result = resolver->result;
    const LinkedLibrary *known = find_by_any_name(result, name);
    if (known && known->state != LIBRARY_UNUSED)
        return;
    Unit *unit = known ? known->unit : open_dependency(resolver, user.unit, name);
    if (!unit) {
        PUSH(result->missing_dependencies, (MissingDependency){user.unit, name});
        return;
    }
    if (find_library(result, unit->library.soname, LIBRARY_NEEDED) ||
        find_library(result, unit->library.soname, LIBRARY_DEPENDENCY))
        return;
    bool is_needed = user.copies_dependencies && defines_what_objects_lack(result, unit);
    activate(resolver, append(result, unit, user.copies_dependencies), is_needed ? LIBRARY_NEEDED : LIBRARY_DEPENDENCY,
             0);
}

void resolver_load_dependencies(Resolver *resolver) {
    Resolution *result = resolver->result;
    for (size_t i = 0; i < result->libraries.count; i++) {
        LinkedLibrary user = result->libraries.items[i];
        if (user.state != LIBRARY_UNUSED)
            FOR_EACH (name, user.unit->library.needed)
                load_dependency(resolver, user, *name);
    }
}
