#include "synthetic/copies.h"

#include "diag.h"
#include "sort.h"

enum { LARGEST_COPY_LOG2 = 40, LARGEST_ALIGNMENT_LOG2 = 21 };

typedef struct {
    const Link *link;
    Bindings *bindings;
    Copies *result;
    uint64_t **by_address; // by library: its variables as (low half of the address, symbol index), sorted
    uint32_t *variable_counts;
} Copier;

// What the library may not write after it is loaded stays so in the program.
static bool is_read_only(const Unit *library, uint64_t address) {
    const ElfSegment *segments;
    uint32_t count;
    if (elf_read_segments(&library->elf, &segments, &count))
        return false;
    for (const ElfSegment *segment = segments; segment != segments + count; segment++)
        if ((segment->type == PT_GNU_RELRO || (segment->type == PT_LOAD && !(segment->flags & PF_W))) &&
            address - segment->address < segment->memory_size)
            return true;
    return false;
}

// A symbol does not state its alignment. It is at most that of its section, and of its address.
static uint8_t alignment_log2(const Unit *library, uint32_t index) {
    uint32_t section = elf_symbol_section(&library->symbols, index);
    uint64_t alignment =
        section != 0 && section < library->elf.section_count ? library->elf.sections[section].alignment : 0;
    uint64_t bits = library->symbols.items[index].value | max_u64(alignment, 1) | (uint64_t)1 << LARGEST_ALIGNMENT_LOG2;
    return (uint8_t)__builtin_ctzll(bits);
}

static void sort_variables(Copier *copier, uint32_t number, const Unit *library) {
    uint64_t *keys = copier->by_address[number] = NEW_ARRAY(uint64_t, unit_global_count(library));
    uint32_t count = 0;
    for (uint32_t i = library->symbols.first_global; i < library->symbols.count; i++) {
        unsigned type = elf_symbol_type(&library->symbols.items[i]);
        if (unit_mention(library, i)->role >= ROLE_DEFINES_OLD_VERSION && (type == STT_OBJECT || type == STT_NOTYPE))
            keys[count++] = library->symbols.items[i].value << 32 | i;
    }
    radix_sort(keys, count, 32);
    copier->variable_counts[number] = count;
}

static void point_at(Copier *copier, uint32_t id, InputSection *section) {
    copier->bindings->symbols[id].section = section;
    copier->bindings->symbols[id].flags |= BINDING_AT_ANCHOR | BINDING_EXPORTED;
}

static void move_alias(Copier *copier, uint32_t id, SymbolEntry source, InputSection *section) {
    const Resolution *resolution = copier->link->resolution;
    const Unit *library = resolution->libraries.items[source.unit].unit;
    uint32_t name = unit_mention(library, source.index)->name, alias = copier->bindings->id_of_name[name];
    const Symbol *symbol = &resolution->symbols[name];
    if (symbol->rank != RANK_LIBRARY || symbol->definition.unit != source.unit ||
        symbol->definition.index != source.index)
        return;
    section->size =
        max_u64(section->size, min_u64(library->symbols.items[source.index].size, (uint64_t)1 << LARGEST_COPY_LOG2));
    if (alias != 0)
        point_at(copier, alias, section);
    else
        PUSH(copier->result->aliases, (CopyAlias){id, source});
}

static void move_aliases(Copier *copier, uint32_t id, SymbolEntry original, InputSection *section) {
    const Unit *library = copier->link->resolution->libraries.items[original.unit].unit;
    const ElfSymbol *variable = &library->symbols.items[original.index];
    if (!copier->by_address[original.unit])
        sort_variables(copier, original.unit, library);
    const uint64_t *keys = copier->by_address[original.unit];
    uint32_t count = copier->variable_counts[original.unit];
    for (size_t i = lower_bound(keys, count, variable->value << 32);
         i < count && keys[i] >> 32 == (uint32_t)variable->value; i++) {
        const ElfSymbol *other = &library->symbols.items[(uint32_t)keys[i]];
        if (other != variable && other->value == variable->value && other->section == variable->section)
            move_alias(copier, id, (SymbolEntry){original.unit, (uint32_t)keys[i]}, section);
    }
}

static void copy(Copier *copier, uint32_t id) {
    const Link *link = copier->link;
    const Binding *binding = &copier->bindings->symbols[id];
    const Symbol *symbol = &link->resolution->symbols[binding->name];
    const Unit *library = defining_unit(link->resolution, symbol);
    const ElfSymbol *variable = &library->symbols.items[symbol->definition.index];
    if (variable->size >> LARGEST_COPY_LOG2)
        diag_fatal("%s: corrupt symbol table: %s has an impossible size", library->path, shown_symbol(link, id));

    if (elf_symbol_visibility(variable) == STV_PROTECTED) // the library would go on using its own
        diag_error("%s: the protected variable %s of %s cannot be copied into the program\n  fix: recompile with -fPIC",
                   unit_name(object_unit(link->resolution, binding->entry.unit)), shown_symbol(link, id),
                   library->path);
    InputSection *section = NEW(InputSection);
    *section = (InputSection){
        .size = variable->size,
        .object = binding->entry.unit,
        .output = link->options->layout.relro && is_read_only(library, variable->value) ? OUT_DATA_REL_RO : OUT_BSS,
        .flags = SHF_ALLOC | SHF_WRITE,
        .part = PART_ORDINARY,
        .alignment_log2 = alignment_log2(library, symbol->definition.index),
        .is_live = true};
    PUSH(copier->result->sections, section);
    add_made_site(&copier->result->sites, section, 0, id, DYNAMIC_COPY);
    point_at(copier, id, section);
    move_aliases(copier, id, symbol->definition, section);
}

Copies *plan_copies(const Link *link, Bindings *bindings) {
    size_t library_count = link->resolution->libraries.count;
    Copier copier = {link, bindings, NEW(Copies), NEW_ARRAY(uint64_t *, library_count),
                     NEW_ARRAY(uint32_t, library_count)};
    FOR_EACH (id, link->needs->needy)
        if ((needs_of(link->needs, *id) & NEEDS_COPY) && !bindings->symbols[*id].section)
            copy(&copier, *id);
    return copier.result;
}
