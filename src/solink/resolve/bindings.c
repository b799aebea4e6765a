#include "resolve/bindings.h"

#include "demangle.h"
#include "diag.h"
#include "input/object.h"
#include "parallel.h"
#include "resolve/exports.h"
#include "resolve/linker_symbols.h"
#include "resolve/unused_labels.h"

enum { PREFETCH_DISTANCE = 10 };

typedef struct {
    const Link *link;
    Bindings *result;
} Binder;

static SymbolEntry owner_of(const Symbol *symbol) {
    return is_defined_here(symbol) ? symbol->definition : symbol->user;
}

static void number_symbols(const Resolution *resolution, Bindings *result) {
    uint32_t *owned = NEW_ARRAY(uint32_t, resolution->objects.count);
    for (uint32_t name = 0; name < resolution->symbol_limit; name++)
        owned[owner_of(&resolution->symbols[name]).unit] += resolution->symbols[name].flags & SYMBOL_MENTIONED;

    uint64_t next = 1;
    for (size_t i = 0; i < resolution->objects.count; i++) {
        ObjectBindings *own = &result->of[i];
        uint32_t locals = object_unit(resolution, i)->symbols.first_global - own->unused_label_count;
        own->first = (uint32_t)next;
        own->first_global = own->first + locals;
        own->end = own->first_global + owned[i];
        next += (uint64_t)locals + owned[i];
    }
    if (next > UINT32_MAX)
        diag_fatal("too many symbols: the limit is %u", UINT32_MAX);
    result->count = (uint32_t)next;
}

// Debug information refers to its own object's copy of a group, such as the macros of a header. If that copy is
// discarded, the section of the same name in the kept one stands for it.
static COLD InputSection *kept_twin(const Link *link, const LinkedObject *linked, uint32_t index) {
    const Unit *unit = linked->unit;
    uint32_t lost_to = unit->group_of_section ? linked->lost_to[unit->group_of_section[index]] : 0;
    if (lost_to == 0)
        return NULL;
    GroupWinner winner = link->resolution->group_winners.items[lost_to - 1];
    const Unit *keeper = object_unit(link->resolution, winner.object);
    Bytes members = object_group_members(keeper, &keeper->groups.items[winner.group]);
    for (size_t at = 0; at < members.size; at += 4) {
        uint32_t member = load32(members.data + at);
        if (text_equal(elf_section_name(&keeper->elf, member), elf_section_name(&unit->elf, index)))
            return section_at(&link->sections->of[winner.object], member);
    }
    return NULL;
}

static Reach reach_in_section(const InputSection *section, unsigned type) {
    if (!section)
        return REACH_DISCARDED;
    if (UNLIKELY(section->flags & SHF_TLS) || UNLIKELY(type == STT_TLS))
        return REACH_LOCAL_TLS;
    if (UNLIKELY(type == STT_GNU_IFUNC))
        return REACH_IFUNC;
    return section->kind == SECTION_MERGED && type == STT_SECTION ? REACH_MERGED : REACH_LOCAL;
}

static void bind_locals(const Binder *binder, uint32_t object) {
    const LinkedObject *linked = &binder->link->resolution->objects.items[object];
    const Unit *unit = linked->unit;
    const ObjectSections *sections = &binder->link->sections->of[object];
    ObjectBindings *own = &binder->result->of[object];
    for (uint32_t i = 0, next = own->first; i < unit->symbols.first_global; i++) {
        if (own->is_unused_label && own->is_unused_label[i])
            continue;
        uint32_t id = own->ids[i] = next++, index = elf_symbol_section(&unit->symbols, i);
        unsigned type = elf_symbol_type(&unit->symbols.items[i]);
        if (UNLIKELY(index >= unit->elf.section_count && index != 0) ||
            UNLIKELY(unit->symbols.items[i].name >= unit->symbols.names.size)) {
            diag_error("%s: corrupt symbol table: symbol %u has a bad section or name", unit_name(unit), i);
            return;
        }
        InputSection *section = section_at(sections, index);
        if (sections->has_unloaded_group_members && !section && index != 0 &&
            !(unit->elf.sections[index].flags & SHF_ALLOC))
            section = kept_twin(binder->link, linked, index);
        binder->result->symbols[id] = (Binding){section, {object, i}, .type = (uint8_t)type};
        binder->result->reach[id] = (uint8_t)(index == 0 ? REACH_ABSOLUTE : reach_in_section(section, type));
        own->uses_gnu_abi |= type == STT_GNU_IFUNC;
    }
}

static Reach reach_of_import(unsigned type) {
    return type == STT_TLS                             ? REACH_IMPORT_TLS
           : type == STT_FUNC || type == STT_GNU_IFUNC ? REACH_IMPORT_CODE
                                                       : REACH_IMPORT_DATA;
}

static Reach bind_external(const Link *link, const Symbol *symbol, Binding *binding) {
    const Options *options = link->options;
    binding->flags = BINDING_EXTERNAL;
    if (symbol->rank == RANK_LIBRARY) {
        unsigned type =
            elf_symbol_type(&defining_unit(link->resolution, symbol)->symbols.items[symbol->definition.index]);
        binding->type = (uint8_t)(type == STT_GNU_IFUNC ? STT_FUNC : type);
        return reach_of_import(type);
    }

    bool is_weak = !(symbol->flags & SYMBOL_USED_STRONGLY);
    if (!is_weak && undefined_report_level(link, binding->name) == REPORT_ERROR && !options->keep_going)
        return REACH_MISSING;
    if (!link->resolution->is_dynamic || symbol->visibility != STV_DEFAULT || options->dynamic.no_interpreter ||
        (is_weak && options->symbols.dynamic_undefined_weak == OFF))
        return REACH_ZERO;
    if (binding->type == STT_TLS)
        return REACH_IMPORT_TLS;
    return options->kind == OUTPUT_SHARED ? REACH_IMPORT_CODE : REACH_IMPORT_WEAK;
}

static Reach bind_definition(const Link *link, const Symbol *symbol, Binding *binding, InputSection **next_common) {
    const Unit *unit = object_unit(link->resolution, binding->entry.unit);
    uint32_t index = elf_symbol_section(&unit->symbols, binding->entry.index);
    bool is_absolute = false;
    if (LIKELY(index != 0)) {
        binding->section = section_at(&link->sections->of[binding->entry.unit], index);
    } else if (symbol->rank == RANK_COMMON) {
        binding->section = (*next_common)++;
        binding->flags = BINDING_AT_ANCHOR;
        binding->type = binding->type == STT_TLS ? STT_TLS : STT_OBJECT;
    } else if (unit->kind == UNIT_INTERNAL) {
        LinkerSymbol *made = linker_symbol_at(link->linker_symbols, binding->entry);
        binding->section = &made->anchor;
        binding->flags = BINDING_AT_ANCHOR | (made->landmark == AT_GLOBAL_POINTER ? BINDING_OUT_OF_BOUNDS : 0);
        binding->type = made->type;
        is_absolute = made->landmark == AT_EXPRESSION && !made->anchor_name;
    } else {
        is_absolute = true;
    }
    return is_absolute ? REACH_ABSOLUTE : reach_in_section(binding->section, binding->type);
}

// Until every object has been through here, `ids` holds the names of the globals.
static void bind_globals(const Binder *binder, uint32_t object) {
    const Link *link = binder->link;
    const Resolution *resolution = link->resolution;
    const Unit *unit = object_unit(resolution, object);
    const ObjectSections *sections = &link->sections->of[object];
    Bindings *result = binder->result;
    ObjectBindings *own = &result->of[object];
    InputSection *next_common = sections->items + sections->count - sections->common_count;
    uint32_t id = own->first_global;
    uint32_t first_wrapped = object == OPTIONS_OBJECT ? resolution->first_operand : 0; // -u and -e mean what they say

    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
        if (i + PREFETCH_DISTANCE < unit->symbols.count)
            __builtin_prefetch(&resolution->symbols[unit_mention(unit, i + PREFETCH_DISTANCE)->name]);
        uint32_t name = own->ids[i] =
            i < first_wrapped ? unit_mention(unit, i)->name : resolved_name(resolution, unit_mention(unit, i));
        const Symbol *symbol = &resolution->symbols[name];
        if (owner_of(symbol).unit != object || owner_of(symbol).index != i)
            continue;

        const ElfSymbol *entry = &unit->symbols.items[i];
        Binding *binding = &result->symbols[id];
        *binding = (Binding){.entry = {object, i}, .name = name, .type = (uint8_t)elf_symbol_type(entry)};
        Reach reach;
        if (is_defined_here(symbol)) {
            reach = bind_definition(link, symbol, binding, &next_common);
            if (reach != REACH_DISCARDED && decide_export(link, result->exports, binding) && reach != REACH_ABSOLUTE)
                reach = reach == REACH_LOCAL_TLS ? REACH_IMPORT_TLS : reach_of_import(binding->type);
            own->uses_gnu_abi |= binding->type == STT_GNU_IFUNC || elf_symbol_binding(entry) == STB_GNU_UNIQUE;
        } else {
            reach = bind_external(link, symbol, binding);
            if (symbol->rank == RANK_UNDEFINED && (symbol->flags & SYMBOL_USED_STRONGLY))
                PUSH(own->undefined, id);
        }
        binding->flags |= unit_mention(unit, i)->has_version ? BINDING_NAMES_VERSION : 0;
        result->reach[id] = (uint8_t)reach;
        result->id_of_name[name] = id++;
    }
}

static void bind_task(void *context, size_t object) {
    const Binder *binder = context;
    binder->result->of[object].ids = NEW_ARRAY(uint32_t, object_unit(binder->link->resolution, object)->symbols.count);
    bind_locals(binder, (uint32_t)object);
    bind_globals(binder, (uint32_t)object);
}

static void look_up_task(void *context, size_t object) {
    const Binder *binder = context;
    const ElfSymbols *symbols = &object_unit(binder->link->resolution, object)->symbols;
    const uint32_t *id_of_name = binder->result->id_of_name;
    uint32_t *ids = binder->result->of[object].ids;
    for (uint32_t i = symbols->first_global, end = symbols->count; i < end; i++)
        ids[i] = id_of_name[ids[i]];
}

Bindings *bind_symbols(const Link *link) {
    const Resolution *resolution = link->resolution;
    Bindings *result = NEW(Bindings);
    result->of = NEW_ARRAY(ObjectBindings, resolution->objects.count);
    find_unused_labels(link, result);
    number_symbols(resolution, result);
    result->symbols = NEW_ARRAY(Binding, result->count);
    result->reach = NEW_ARRAY(uint8_t, result->count);
    result->id_of_name = NEW_ARRAY(uint32_t, resolution->symbol_limit);
    result->exports = exports_prepare(link);

    Binder binder = {link, result};
    parallel_for(resolution->objects.count, bind_task, &binder);
    diag_checkpoint();
    parallel_for(resolution->objects.count, look_up_task, &binder);
    return result;
}

uint32_t find_symbol_id(const Link *link, const char *name) {
    const Symbol *symbol = find_symbol(link->resolution, name);
    return symbol ? link->bindings->id_of_name[symbol - link->resolution->symbols] : 0;
}

const char *shown_name(const Link *link, Str name) {
    const char *demangled = link->options->report.no_demangle ? NULL : demangle(name);
    return demangled ? demangled : arena_text(name);
}

const char *shown_symbol(const Link *link, uint32_t id) {
    const Binding *binding = &link->bindings->symbols[id];
    if (binding->name != 0)
        return shown_name(link, name_text(link->resolution, binding->name));
    return shown_name(
        link, str_of(unit_symbol_name(object_unit(link->resolution, binding->entry.unit), binding->entry.index)));
}
