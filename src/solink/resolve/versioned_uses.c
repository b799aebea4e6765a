// An object that uses NAME@VERSION takes a library's NAME of that version, default or not, or an object's
// NAME@@VERSION. Both are interned as NAME, so this file matches them by their text. Few links come here.
#include "resolve/resolver.h"

#include "input/library.h"

static uint32_t plain_name_of(const Resolver *resolver, uint32_t name) {
    Str text = name_text(resolver->result, name);
    const char *at = memchr(text.data, '@', text.size);
    return at ? intern_find(resolver->names, (Str){text.data, (size_t)(at - text.data)}) : NOT_INTERNED;
}

// The NAME@VERSION that a definition answers to besides its interned name; empty if there is none.
static Str versioned_spelling(const Unit *unit, uint32_t index) {
    if (unit_mention(unit, index)->role < ROLE_DEFINES_OLD_VERSION)
        return (Str){0};
    const char *name = unit_symbol_name(unit, index), *marker = strstr(name, "@@");
    if (marker)
        return str_of(arena_format("%.*s%s", (int)(marker - name), name, marker + 1));
    const char *version = unit->kind == UNIT_LIBRARY ? library_version_name(unit, index) : NULL;
    return version ? str_of(arena_format("%s@%s", name, version)) : (Str){0};
}

uint32_t versioned_use_of(const Resolver *resolver, const Unit *unit, uint32_t index) {
    if (!(resolver->result->symbols[unit_mention(unit, index)->name].flags & SYMBOL_HAS_VERSIONED_USE))
        return NOT_INTERNED;
    Str spelling = versioned_spelling(unit, index);
    uint32_t name = spelling.size ? intern_find(resolver->names, spelling) : NOT_INTERNED;
    return name != NOT_INTERNED && (resolver->result->symbols[name].flags & SYMBOL_MENTIONED) ? name : NOT_INTERNED;
}

void resolver_note_versioned_use(Resolver *resolver, uint32_t name) {
    uint32_t plain = plain_name_of(resolver, name);
    PUSH(resolver->versioned_uses.names, name);
    if (plain != NOT_INTERNED) {
        resolver->result->symbols[plain].flags |= SYMBOL_HAS_VERSIONED_USE;
        PUSH(resolver->wanted, plain);
    }
}

static void bind_to_library(Symbol *symbol, SymbolEntry definition) {
    if (symbol->rank == RANK_UNDEFINED && symbol->redirect == 0) {
        symbol->rank = RANK_LIBRARY;
        symbol->definition = definition;
    }
}

static void bind_to_object(const Resolver *resolver, SymbolEntry definition) {
    const Unit *unit = object_unit(resolver->result, definition.unit);
    uint32_t name = versioned_use_of(resolver, unit, definition.index);
    if (name != NOT_INTERNED && !is_defined_here(&resolver->result->symbols[name]))
        resolver->result->symbols[name] = (Symbol){.redirect = unit_mention(unit, definition.index)->name};
}

static void offer_library(Resolver *resolver, uint32_t library) {
    VersionedUses *uses = &resolver->versioned_uses;
    const Unit *unit = resolver->result->libraries.items[library].unit;
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
        Str spelling = versioned_spelling(unit, i);
        if (spelling.size == 0 || text_map_get(&uses->offered, spelling))
            continue;
        PUSH(uses->definitions, (SymbolEntry){library, i});
        *text_map_entry(&uses->offered, spelling) = (uint32_t)uses->definitions.count;
        uint32_t name = versioned_use_of(resolver, unit, i);
        if (name != NOT_INTERNED)
            bind_to_library(&resolver->result->symbols[name], (SymbolEntry){library, i});
    }
}

static void bind_new_use(const Resolver *resolver, uint32_t name) {
    const VersionedUses *uses = &resolver->versioned_uses;
    const Symbol *plain = &resolver->result->symbols[plain_name_of(resolver, name)];
    uint32_t place = text_map_get(&uses->offered, name_text(resolver->result, name));
    if (is_defined_here(plain))
        bind_to_object(resolver, plain->definition);
    if (place != 0)
        bind_to_library(&resolver->result->symbols[name], uses->definitions.items[place - 1]);
}

void resolver_bind_versioned_uses(Resolver *resolver) {
    const Resolution *result = resolver->result;
    VersionedUses *uses = &resolver->versioned_uses;
    if (LIKELY(uses->names.count == 0))
        return;
    for (; uses->library_count < result->libraries.count; uses->library_count++)
        if (result->libraries.items[uses->library_count].state == LIBRARY_NEEDED)
            offer_library(resolver, (uint32_t)uses->library_count);
    while (uses->object_definition_count < result->versioned_definitions.count)
        bind_to_object(resolver, result->versioned_definitions.items[uses->object_definition_count++]);
    while (uses->name_count < uses->names.count)
        bind_new_use(resolver, uses->names.items[uses->name_count++]);
}

// A library's default version is its plain name too, so an object's definition of that overrides both; but to GNU ld,
// not one that was hidden or protected before the library came.
static bool means_plain_name(const Resolver *resolver, const Symbol *symbol, const Symbol *plain) {
    if (symbol->rank != RANK_LIBRARY || !(plain->flags & SYMBOL_MENTIONED))
        return false;
    const Unit *library = defining_unit(resolver->result, symbol);
    if (is_defined_here(plain))
        return unit_mention(library, symbol->definition.index)->role == ROLE_DEFINES &&
               (plain->flags & SYMBOL_SHARED_WITH_LIBRARY) &&
               (plain->visibility == STV_DEFAULT ||
                symbol->definition.unit < resolver->result->objects.items[plain->definition.unit].libraries_before);
    return plain->rank == RANK_LIBRARY && symbol->definition.unit == plain->definition.unit &&
           symbol->definition.index == plain->definition.index;
}

void resolver_merge_versioned_uses(const Resolver *resolver) {
    FOR_EACH (name, resolver->versioned_uses.names) {
        uint32_t plain_name = plain_name_of(resolver, *name);
        Symbol *symbol = &resolver->result->symbols[*name], *plain = &resolver->result->symbols[plain_name];
        if (means_plain_name(resolver, symbol, plain)) {
            plain->flags |= symbol->flags;
            *symbol = (Symbol){.redirect = plain_name};
        }
    }
}
