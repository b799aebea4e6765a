// Which shared libraries the output needs, and which are loaded only because those need them.
#include "resolve/resolver.h"

#include "input/library.h"
#include "input/search.h"
#include "sort.h"

static bool is_known(const Resolver *resolver, const Unit *unit, LibraryState state) {
    return text_map_get(&resolver->library_names.by_soname[state], str_of(unit->library.soname)) != 0;
}

// Under --as-needed a library is needed if it defines what an object uses, or what another library uses without
// naming this one itself. Returns that name, or 0.
static uint32_t reason_to_need(const Resolver *resolver, const Unit *unit) {
    unsigned reasons = SYMBOL_USED_STRONGLY;
    if (!text_map_get(&resolver->library_names.dependencies, str_of(unit->library.soname)))
        reasons |= SYMBOL_REQUIRED_BY_LIBRARY;
    const Symbol *symbols = resolver->result->symbols;
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
        const Mention *mention = unit_mention(unit, i);
        const Symbol *symbol = &symbols[mention->name];
        if ((symbol->flags & reasons) && mention->role == ROLE_DEFINES && library_definition_wins(symbol, unit, i) &&
            !(symbol->flags & SYMBOL_PROVIDED) && (!resolver->is_second_try || resolver_would_fail(resolver, symbol)))
            return mention->name;
        uint32_t versioned =
            UNLIKELY(symbol->flags & SYMBOL_HAS_VERSIONED_USE) ? versioned_use_of(resolver, unit, i) : 0;
        if (versioned && symbols[versioned].rank == RANK_UNDEFINED && (symbols[versioned].flags & SYMBOL_USED_STRONGLY))
            return versioned;
    }
    return 0;
}

// A library that takes part comes before one that does not.
static void add_name(Resolver *resolver, const char *name, uint32_t number) {
    uint32_t *entry = text_map_entry(&resolver->library_names.by_any_name, str_of(name));
    if (*entry == 0 || resolver->result->libraries.items[*entry - 1].state == LIBRARY_UNUSED)
        *entry = number;
}

static void add_library(Resolver *resolver, LinkedLibrary library) {
    PUSH(resolver->result->libraries, library);
    uint32_t number = (uint32_t)resolver->result->libraries.count;
    const LibraryInfo *info = &library.unit->library;
    *text_map_entry(&resolver->library_names.by_soname[library.state], str_of(info->soname)) = number;
    add_name(resolver, info->soname, number);
    add_name(resolver, base_name(library.unit->path), number);
    if (library.state == LIBRARY_NEEDED)
        FOR_EACH (name, info->needed)
            *text_map_entry(&resolver->library_names.dependencies, str_of(*name)) = true;
    if (library.state != LIBRARY_UNUSED)
        resolver_enter_library(resolver, number - 1);
    resolver_bind_versioned_uses(resolver);
}

void resolver_visit_library(Resolver *resolver, const InputStep *step) {
    Unit *unit = step->unit;
    InputFlags flags = step->flags;
    if (is_known(resolver, unit, LIBRARY_NEEDED))
        return;
    uint32_t reason = flags.as_needed ? reason_to_need(resolver, unit) : 0;
    LibraryState state = !flags.as_needed || reason != 0 ? LIBRARY_NEEDED : LIBRARY_UNUSED;
    if (!is_known(resolver, unit, state))
        add_library(resolver, (LinkedLibrary){unit, state, reason, flags.copy_dt_needed,
                                              (uint32_t)(step - resolver->inputs->steps.items)});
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
    uint32_t known = text_map_get(&resolver->library_names.by_any_name, str_of(name));
    if (known && result->libraries.items[known - 1].state != LIBRARY_UNUSED)
        return;
    Unit *unit = known ? result->libraries.items[known - 1].unit : open_dependency(resolver, user.unit, name);
    if (!unit) {
        PUSH(result->missing_dependencies, (MissingDependency){user.unit, name});
        return;
    }
    if (is_known(resolver, unit, LIBRARY_NEEDED) || is_known(resolver, unit, LIBRARY_DEPENDENCY))
        return;
    bool is_needed = user.copies_dependencies && defines_what_objects_lack(result, unit);
    add_library(resolver, (LinkedLibrary){unit, is_needed ? LIBRARY_NEEDED : LIBRARY_DEPENDENCY, 0,
                                          user.copies_dependencies, UINT32_MAX});
}

// What a program's libraries need decides which of its symbols it exports, and whether it can start at all.
void resolver_load_dependencies(Resolver *resolver) {
    Resolution *result = resolver->result;
    const Options *options = resolver->options;
    bool loads_all = options->kind != OUTPUT_SHARED || options->symbols.undefined_in_libraries != REPORT_NONE;
    result->missing_dependencies.count = 0;
    for (size_t i = 0; i < result->libraries.count; i++) {
        LinkedLibrary user = result->libraries.items[i];
        if (user.state != LIBRARY_UNUSED && (loads_all || user.copies_dependencies))
            FOR_EACH (name, user.unit->library.needed)
                load_dependency(resolver, user, *name);
    }
}

// A library that a later round of its group makes needed keeps its place on the command line.
void list_needed_libraries(Resolution *result) {
    VECTOR(uint64_t) keys = {0};
    for (uint32_t i = 0; i < result->libraries.count; i++)
        if (result->libraries.items[i].state == LIBRARY_NEEDED)
            PUSH(keys, (uint64_t)result->libraries.items[i].step << 32 | i);
    radix_sort(keys.items, keys.count, 32);
    FOR_EACH (key, keys)
        PUSH(result->needed, (uint32_t)*key);
}
