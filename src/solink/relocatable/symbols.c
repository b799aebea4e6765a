#include "relocatable/symbols.h"

#include "layout/addresses.h"
#include "parallel.h"
#include "relocatable/rewrite.h"

enum { PREFETCH_DISTANCE = 8 };

typedef struct {
    const Link *link;
    const Combined *combined;
    KeptSymbols *result;
    Discard discard;
    const atomic_bool *is_target; // NULL if nothing depends on it
} Planner;

// Only a version makes a global's spelling differ from the name that it was interned under.
static const char *spelling(const Link *link, const Binding *binding) {
    bool is_plain = !(binding->flags & BINDING_NAMES_VERSION) || (binding->flags & BINDING_EXTERNAL);
    if (binding->name != 0 && is_plain)
        return name_text(link->resolution, binding->name).data;
    return unit_symbol_name(object_unit(link->resolution, binding->entry.unit), binding->entry.index);
}

static bool is_defined_in_output(const Link *link, uint32_t id) {
    const InputSection *section = link->bindings->symbols[id].section;
    return section ? is_live(section) : link->bindings->reach[id] != REACH_DISCARDED;
}

static bool is_kept(const Planner *planner, uint32_t id) {
    const Link *link = planner->link;
    const Binding *binding = &link->bindings->symbols[id];
    if (binding->flags & BINDING_EXTERNAL)
        return !link->options->layout.gc_sections || planner->is_target[id] || binding->entry.unit == OPTIONS_OBJECT;
    if (binding->type == STT_SECTION || binding->entry.index == 0 || !is_defined_in_output(link, id))
        return false;
    return binding->name != 0 || !planner->is_target || planner->is_target[id] ||
           !is_discardable(planner->discard, spelling(link, binding));
}

static void count_ids(const Planner *planner, uint32_t first, uint32_t end, SymbolSpan *span) {
    const Link *link = planner->link;
    for (uint32_t id = first; id < end; id++) {
        const Binding *binding = &link->bindings->symbols[id];
        if (!is_kept(planner, id))
            continue;
        bool is_interned = binding->name != 0 && !(binding->flags & BINDING_NAMES_VERSION);
        Str name = is_interned ? name_text(link->resolution, binding->name) : str_of(spelling(link, binding));
        if (!may_retain(&link->options->symbols, name) && !planner->is_target[id])
            continue;
        planner->result->table.name_sizes[id] = (uint32_t)name.size + 1;
        span->symbols++;
        span->name_bytes += elf_string_size(name);
    }
}

static void count_task(void *context, size_t object) {
    const Planner *planner = context;
    const ObjectBindings *own = &planner->link->bindings->of[object];
    SymbolSpan locals = {0}, globals = {0};
    count_ids(planner, own->first, own->first_global, &locals);
    count_ids(planner, own->first_global, own->end, &globals);
    planner->result->table.locals[object] = locals;
    planner->result->table.globals[object] = globals;
}

static uint32_t signature_of(const Unit *unit, const KeptGroup *group) {
    return unit->elf.sections[group->section].info;
}

bool needs_new_signature(const Link *link, const KeptSymbols *kept, uint32_t object, const KeptGroup *group) {
    uint32_t signature = signature_of(object_unit(link->resolution, object), group);
    return kept->table.name_sizes[link->bindings->of[object].ids[signature]] == 0;
}

static void count_signatures_task(void *context, size_t object) {
    const Planner *planner = context;
    const Unit *unit = object_unit(planner->link->resolution, object);
    SymbolSpan *locals = &planner->result->table.locals[object];
    FOR_EACH (group, planner->combined->of[object].groups) {
        if (needs_new_signature(planner->link, planner->result, (uint32_t)object, group)) {
            locals->symbols++;
            locals->name_bytes += elf_string_size(str_of(unit_symbol_name(unit, signature_of(unit, group))));
        }
    }
}

static void number_task(void *context, size_t object) {
    const Planner *planner = context;
    const Link *link = planner->link;
    const SymbolTable *table = &planner->result->table;
    const ObjectBindings *own = &link->bindings->of[object];
    uint32_t *indexes = planner->result->indexes;
    uint32_t next = table->locals[object].symbols;
    FOR_EACH (group, planner->combined->of[object].groups)
        next += needs_new_signature(link, planner->result, (uint32_t)object, group);
    for (uint32_t id = own->first; id < own->end; id++) {
        const Binding *binding = &link->bindings->symbols[id];
        next = id == own->first_global ? table->globals[object].symbols : next;
        if (table->name_sizes[id] != 0)
            indexes[id] = next++;
        else if (binding->type == STT_SECTION && binding->section && is_live(binding->section))
            indexes[id] = symbol_of_section(binding->section->output) | INDEX_OF_SECTION;
    }
}

const KeptSymbols *plan_kept_symbols(const Link *link, const Combined *combined) {
    const Options *options = link->options;
    size_t object_count = link->resolution->objects.count;
    KeptSymbols *kept = NEW(KeptSymbols);
    *kept = (KeptSymbols){{NEW_ARRAY(SymbolSpan, object_count + 1), NEW_ARRAY(SymbolSpan, object_count + 1),
                           NEW_ARRAY(uint32_t, link->bindings->count)},
                          NEW_ARRAY(uint32_t, link->bindings->count)};
    // A later link needs the globals, so -s can do no more than -S and -x.
    bool strips_all = options->symbols.strip == STRIP_ALL && !options->symbols.has_retained;
    Planner planner = {link, combined, kept, strips_all ? DISCARD_ALL : options->symbols.discard};
    if (planner.discard > DISCARD_NONE || options->layout.gc_sections || options->symbols.has_retained)
        planner.is_target = find_relocation_targets(link);
    parallel_for(object_count, count_task, &planner);
    parallel_for(object_count, count_signatures_task, &planner);
    place_symbol_spans(&kept->table, object_count, symbol_of_section(combined->sections.count));
    parallel_for(object_count, number_task, &planner);
    return kept;
}

static void put_symbol(const Link *link, const Combined *combined, uint32_t id, Str name, ElfSymbolCursor *cursor) {
    const Binding *binding = &link->bindings->symbols[id];
    const Symbol *symbol = &link->resolution->symbols[binding->name];
    ElfSymbol entry = *entry_symbol(link->resolution, binding->entry);
    unsigned strength = elf_symbol_binding(&entry), type = binding->type;
    uint32_t section = 0;
    if (binding->flags & BINDING_EXTERNAL) {
        entry = (ElfSymbol){.other = entry.other};
        strength = symbol->flags & SYMBOL_WANTED ? STB_GLOBAL : STB_WEAK;
    } else if (binding->name != 0 && symbol->rank == RANK_COMMON && !link->options->symbols.define_commons) {
        entry.value = (uint64_t)1 << symbol->common_alignment_log2;
    } else if (binding->section) {
        entry.value = binding->flags & BINDING_AT_ANCHOR ? binding->section->address
                                                         : address_in_section(binding->section, entry.value);
        section =
            link->bindings->reach[id] == REACH_ABSOLUTE ? 0 : index_of_section(combined, binding->section->output);
    }
    if (binding->name != 0)
        entry.other = (uint8_t)((entry.other & ~3U) | symbol->visibility);
    if (strength == STB_GNU_UNIQUE && link->options->symbols.no_unique)
        strength = STB_GLOBAL;
    entry.info = (uint8_t)ELF64_ST_INFO(strength, type);
    elf_put_symbol(cursor, name, entry, section);
}

static ElfSymbolCursor cursor_at(ElfSymbolCursor tables, SymbolSpan start) {
    tables.next_symbol = start.symbols;
    tables.next_string = (uint32_t)start.name_bytes;
    return tables;
}

void write_kept_symbols(const Link *link, const Combined *combined, const KeptSymbols *kept, uint32_t object,
                        ElfSymbolCursor tables) {
    const Unit *unit = object_unit(link->resolution, object);
    const CombinedObject *groups = &combined->of[object];
    ElfSymbolCursor cursor = cursor_at(tables, kept->table.locals[object]);
    FOR_EACH (group, groups->groups)
        if (needs_new_signature(link, kept, object, group))
            elf_put_symbol(&cursor, str_of(unit_symbol_name(unit, signature_of(unit, group))), (ElfSymbol){0},
                           index_of_group(groups, (size_t)(group - groups->groups.items)));

    const ObjectBindings *own = &link->bindings->of[object];
    const Binding *bindings = link->bindings->symbols;
    for (uint32_t id = own->first; id < own->end; id++) {
        if (id == own->first_global)
            cursor = cursor_at(tables, kept->table.globals[object]);
        if (id + PREFETCH_DISTANCE < own->end && bindings[id + PREFETCH_DISTANCE].name != 0)
            __builtin_prefetch(spelling(link, &bindings[id + PREFETCH_DISTANCE]));
        if (kept->table.name_sizes[id] != 0)
            put_symbol(link, combined, id, (Str){spelling(link, &bindings[id]), kept->table.name_sizes[id] - 1},
                       &cursor);
    }
}
