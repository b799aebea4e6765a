#include "resolve/resolver.h"

#include "diag.h"
#include "input/library.h"
#include "input/object.h"
#include "lto/claims.h"

enum { PREFETCH_DISTANCE = 12 };

void resolver_make_room(Resolver *resolver) {
    Resolution *result = resolver->result;
    size_t old = result->symbol_limit, needed = intern_limit(resolver->names);
    if (needed <= old)
        return;
    size_t limit = max_u64(needed + needed / 16 + 64, old + old / 2);
    result->symbols = arena_copy(result->symbols, old * sizeof(Symbol), limit * sizeof(Symbol));
    result->symbol_limit = (uint32_t)limit;
    if (resolver->inputs)
        resolver->group_winner = arena_copy(resolver->group_winner, old * sizeof(uint32_t), limit * sizeof(uint32_t));
}

static void want(Resolver *resolver, uint32_t name, Symbol *symbol) {
    if (symbol->rank == RANK_UNDEFINED && !(symbol->flags & SYMBOL_WANTED))
        PUSH(resolver->wanted, name);
    symbol->flags |= SYMBOL_WANTED;
}

// From the strictest: internal, hidden, protected, default. No library can define a name that is not default.
static void restrict_visibility(Resolver *resolver, uint32_t name, Symbol *symbol, unsigned visibility) {
    if (symbol->visibility == STV_DEFAULT || visibility < symbol->visibility)
        symbol->visibility = visibility;
    if (symbol->rank == RANK_LIBRARY) {
        symbol->rank = RANK_UNDEFINED;
        PUSH(resolver->wanted, name);
    }
}

static bool is_variable(const Unit *library, uint32_t index, bool is_zeroed) {
    const ElfSymbol *symbol = &library->symbols.items[index];
    unsigned type = elf_symbol_type(symbol);
    uint32_t section = elf_symbol_section(&library->symbols, index);
    return elf_symbol_binding(symbol) != STB_WEAK && type != STT_FUNC && type != STT_GNU_IFUNC &&
           section < library->elf.section_count && (library->elf.sections[section].type == SHT_NOBITS) == is_zeroed;
}

// GNU ld lets a library's initialised variable stand for a common symbol, as an object's would.
static bool outranks_common(const Unit *library, uint32_t index) {
    return is_variable(library, index, false);
}

// To GNU ld, a definition that the version script hides, or gives another version, is not the library's symbol.
static bool is_parted_by_script(Resolver *resolver, const Unit *library, uint32_t index) {
    const VersionScript *script = &resolver->options->symbols.version_script;
    bool matters = resolver->options->kind != OUTPUT_SHARED || resolver->versioned_uses.names.count != 0;
    const char *version = matters && script->patterns.count ? library_version_name(library, index) : NULL;
    if (!version)
        return false;
    if (!resolver->version_script)
        resolver->version_script = pattern_matcher_build(script);
    const SymbolPattern *pattern = pattern_match(resolver->version_script, str_of(unit_symbol_name(library, index)));
    const char *own = pattern ? script->nodes.items[pattern->node].name : NULL;
    return pattern && (pattern->is_local || !own || !text_equal(own, version));
}

bool library_definition_wins(const Symbol *symbol, const Unit *library, uint32_t index) {
    return symbol->visibility == STV_DEFAULT &&
           (symbol->rank == RANK_UNDEFINED || (symbol->rank == RANK_COMMON && outranks_common(library, index)));
}

static void note_common_clash(Resolver *resolver, uint32_t name, const Symbol *symbol, SymbolEntry entry) {
    if (resolver->options->report.warn_common && symbol->rank >= RANK_COMMON)
        PUSH(resolver->result->clashes, (Clash){name, symbol->definition, entry, false});
}

// Common symbols merge: the largest size and the largest alignment, which is in the symbol's value.
static void define_common(Resolver *resolver, uint32_t name, Symbol *symbol, SymbolEntry entry) {
    const Resolution *result = resolver->result;
    const ElfSymbol *common = entry_symbol(result, entry);
    note_common_clash(resolver, name, symbol, entry);
    if (symbol->rank > RANK_COMMON ||
        (symbol->rank == RANK_LIBRARY && outranks_common(defining_unit(result, symbol), symbol->definition.index))) {
        symbol->flags |= SYMBOL_USED_STRONGLY | SYMBOL_USED_BY_OBJECT;
        return;
    }
    if (symbol->rank != RANK_COMMON)
        PUSH(resolver->wanted, name);
    if (symbol->rank != RANK_COMMON || common->size > entry_symbol(result, symbol->definition)->size)
        symbol->definition = entry;
    symbol->rank = RANK_COMMON;
    resolver->has_commons = true;
    symbol->flags |= SYMBOL_USED_STRONGLY | SYMBOL_USED_BY_OBJECT;
    symbol->common_alignment_log2 = (uint8_t)max_u64(symbol->common_alignment_log2, log2_up(common->value));
}

static const char *linkonce_name(const Resolution *result, SymbolEntry entry) {
    const Unit *unit = object_unit(result, entry.unit);
    uint32_t section = unit->kind == UNIT_OBJECT ? elf_symbol_section(&unit->symbols, entry.index) : 0;
    return section != 0 && is_linkonce_section(unit, section) ? elf_section_name(&unit->elf, section) : NULL;
}

// An object that has real groups is not searched for these, to save time, so its copy stays in the link, unused.
static bool are_linkonce_twins(const Resolution *result, SymbolEntry first, SymbolEntry second) {
    const char *one = linkonce_name(result, first), *other = linkonce_name(result, second);
    return one && other && text_equal(one, other);
}

static COLD void meet_equal_definition(Resolver *resolver, uint32_t name, Symbol *symbol, SymbolEntry entry) {
    Resolution *result = resolver->result;
    const ElfSymbol *first = entry_symbol(result, symbol->definition), *second = entry_symbol(result, entry);
    bool is_same_place = first->section == second->section && first->value == second->value &&
                         (first->section == SHN_ABS || symbol->definition.unit == entry.unit);
    // `.symver name, name@@VERSION` leaves both spellings in the object.
    if (is_same_place && unit_mention(object_unit(result, entry.unit), entry.index)->has_version)
        symbol->definition = entry;
    if (!is_same_place && symbol->rank == RANK_STRONG && !resolver->options->symbols.allow_multiple_definitions &&
        !are_linkonce_twins(result, symbol->definition, entry))
        PUSH(result->clashes, (Clash){name, symbol->definition, entry, true});
}

static COLD void note_version(Resolver *resolver, Mention mention, SymbolEntry entry) {
    Resolution *result = resolver->result;
    if (mention.role <= ROLE_USES_WEAKLY) {
        resolver_note_versioned_use(resolver, mention.name);
        return;
    }
    PUSH(result->versioned_definitions, entry);
    Str text = name_text(result, mention.name);
    const char *at = memchr(text.data, '@', text.size);
    uint32_t plain = at ? intern_find(resolver->names, (Str){text.data, (size_t)(at - text.data)}) : NOT_INTERNED;
    if (plain != NOT_INTERNED)
        result->symbols[plain].flags |= SYMBOL_HAS_OLD_VERSION;
}

static ALWAYS_INLINE void define(Resolver *resolver, Mention mention, Symbol *symbol, SymbolEntry entry) {
    Rank rank = mention.role == ROLE_DEFINES ? RANK_STRONG : mention.role == ROLE_ASSIGNS ? RANK_ASSIGNED : RANK_WEAK;
    if (rank > symbol->rank || rank == RANK_ASSIGNED) {
        if (UNLIKELY(symbol->rank == RANK_COMMON))
            note_common_clash(resolver, mention.name, symbol, entry);
        symbol->rank = rank;
        symbol->definition = entry;
    } else if (UNLIKELY(rank == symbol->rank && (rank == RANK_STRONG || mention.has_version))) {
        meet_equal_definition(resolver, mention.name, symbol, entry);
    }
}

void resolver_enter_object(Resolver *resolver, uint32_t object, uint32_t first_mention) {
    Resolution *result = resolver->result;
    const LinkedObject *linked = &result->objects.items[object];
    const Mention *mentions = linked->unit->mentions;
    uint32_t count = unit_global_count(linked->unit), first = linked->unit->symbols.first_global;
    for (uint32_t i = first_mention; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&result->symbols[mentions[i + PREFETCH_DISTANCE].name]);
        Mention mention = mentions[i];
        mention.name = resolved_name(result, &mention);
        Symbol *symbol = &result->symbols[mention.name];
        SymbolEntry entry = {object, first + i};

        if (!(symbol->flags & SYMBOL_MENTIONED))
            symbol->user = entry;
        symbol->flags |= SYMBOL_MENTIONED;
        if (mention.visibility != STV_DEFAULT)
            restrict_visibility(resolver, mention.name, symbol, mention.visibility);
        if (UNLIKELY(mention.has_version))
            note_version(resolver, mention, entry);

        // What a discarded group defines, the rest of its object merely uses.
        if (linked->lost_to[mention.group] != 0)
            mention.role = mention.role == ROLE_DEFINES ? ROLE_USES : ROLE_USES_WEAKLY;
        if (mention.role <= ROLE_USES_WEAKLY) {
            symbol->flags |= SYMBOL_USED_BY_OBJECT;
            if (mention.role == ROLE_USES) {
                symbol->flags |= object == OPTIONS_OBJECT ? 0 : SYMBOL_USED_STRONGLY; // -u asks, but does not insist
                want(resolver, mention.name, symbol);
            }
        } else if (UNLIKELY(mention.role == ROLE_COMMON)) {
            define_common(resolver, mention.name, symbol, entry);
        } else {
            define(resolver, mention, symbol, entry);
        }
    }
}

// --exclude-libs hides what a member defines, even if another object's definition wins.
static void hide_if_excluded(Resolver *resolver, const LinkedObject *linked) {
    const TextMap *excluded = &resolver->excluded_archives;
    const Unit *unit = linked->unit;
    if (excluded->count == 0 || unit->member.size == 0 ||
        !(text_map_get(excluded, STR("ALL")) || text_map_get(excluded, str_of(base_name(unit->path)))))
        return;
    for (const Mention *mention = unit->mentions; mention != unit->mentions + unit_global_count(unit); mention++)
        if (mention->role > ROLE_USES_WEAKLY && linked->lost_to[mention->group] == 0)
            restrict_visibility(resolver, mention->name, &resolver->result->symbols[mention->name], STV_HIDDEN);
}

// The first group with each signature is kept.
static uint32_t *elect_groups(Resolver *resolver, const Unit *unit, uint32_t object) {
    Resolution *result = resolver->result;
    uint32_t *lost_to = NEW_ARRAY(uint32_t, unit->groups.count + 1);
    for (uint32_t i = 0; i < unit->groups.count; i++) {
        uint32_t *winner = &resolver->group_winner[unit->groups.items[i].signature];
        lost_to[i + 1] = *winner;
        if (*winner == 0) {
            PUSH(result->group_winners, (GroupWinner){object, i});
            *winner = (uint32_t)result->group_winners.count;
        }
    }
    return lost_to;
}

void resolver_add_object(Resolver *resolver, Unit *unit, uint32_t fetched_for) {
    Resolution *result = resolver->result;
    if (UNLIKELY(unit->has_ir)) {
        lto_admit(unit, resolver->inputs, resolver->options);
        resolver_make_room(resolver);
    }
    if (unit->error) {
        diag_error("%s: %s", unit_name(unit), unit->error);
        return;
    }
    uint32_t object = (uint32_t)result->objects.count;
    PUSH(result->objects, (LinkedObject){unit, fetched_for, resolver->is_second_try,
                                         elect_groups(resolver, unit, object), (uint32_t)result->libraries.count});
    hide_if_excluded(resolver, &result->objects.items[object]);
    resolver_enter_object(resolver, object, 0);
    resolver->last_refused = NULL;
    resolver_bind_versioned_uses(resolver);
}

void resolver_enter_library(Resolver *resolver, uint32_t library) {
    Resolution *result = resolver->result;
    const Unit *unit = result->libraries.items[library].unit;
    bool is_dependency = result->libraries.items[library].state == LIBRARY_DEPENDENCY;
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
        const Mention *mention = unit_mention(unit, i);
        Symbol *symbol = &result->symbols[mention->name];
        if (mention->role >= ROLE_DEFINES_OLD_VERSION)
            symbol->flags |= SYMBOL_IN_LIBRARY;
        else if (mention->role != ROLE_NONE)
            symbol->flags |=
                SYMBOL_USED_BY_LIBRARY | (mention->role == ROLE_USES_WEAKLY ? 0 : SYMBOL_REQUIRED_BY_LIBRARY);
        if (mention->role == ROLE_USES)
            want(resolver, mention->name, symbol);
        if (mention->role != ROLE_DEFINES)
            continue;
        if (!is_defined_here(symbol) || symbol->rank == RANK_COMMON || !is_parted_by_script(resolver, unit, i))
            symbol->flags |= SYMBOL_SHARED_WITH_LIBRARY;
        if (is_dependency) {
            symbol->flags |= SYMBOL_IN_DEPENDENCY;
        } else if (library_definition_wins(symbol, unit, i)) {
            symbol->rank = RANK_LIBRARY;
            symbol->definition = (SymbolEntry){library, i};
        }
    }
}

// A library will use the output's common symbol in place of its own, which may be larger, as Fortran's blocks often
// are.
void resolver_measure_library_commons(const Resolver *resolver) {
    Resolution *result = resolver->result;
    if (!resolver->has_commons)
        return;
    uint64_t *sizes = result->library_common_sizes = NEW_ARRAY(uint64_t, result->symbol_limit);
    FOR_EACH (library, result->libraries) {
        const Unit *unit = library->unit;
        for (uint32_t i = unit->symbols.first_global; library->state != LIBRARY_UNUSED && i < unit->symbols.count;
             i++) {
            const Mention *mention = unit_mention(unit, i);
            const Symbol *symbol = &result->symbols[mention->name];
            if (symbol->rank == RANK_COMMON && symbol->visibility == STV_DEFAULT && mention->role == ROLE_DEFINES &&
                is_variable(unit, i, true))
                sizes[mention->name] = max_u64(sizes[mention->name], unit->symbols.items[i].size);
        }
    }
}

bool resolver_would_fail(const Resolver *resolver, const Symbol *symbol) {
    const SymbolOptions *options = &resolver->options->symbols;
    if (symbol->rank != RANK_UNDEFINED || (symbol->flags & (SYMBOL_LINKER_PROVIDES | SYMBOL_MAY_STAY_UNDEFINED)))
        return false;
    if (symbol->flags & SYMBOL_USED_BY_ASSIGNMENT)
        return true;
    if ((symbol->flags & SYMBOL_USED_STRONGLY) &&
        (options->undefined_in_objects == REPORT_ERROR || symbol->visibility != STV_DEFAULT))
        return true;
    return (symbol->flags & (SYMBOL_REQUIRED_BY_LIBRARY | SYMBOL_IN_LIBRARY)) == SYMBOL_REQUIRED_BY_LIBRARY &&
           options->undefined_in_libraries == REPORT_ERROR;
}
