#include "scan/foldable.h"

#include "parallel.h"
#include "uleb128.h"

typedef struct {
    const Link *link;
    Foldable result;
    bool is_safe;
    atomic_size_t count;
} Survey;

static bool is_code(const InputSection *section) {
    return section->flags & SHF_EXECINSTR;
}

// A tool that renumbers the symbols clears its link.
bool read_significance_table(const Unit *unit, Bytes *table) {
    uint32_t index = elf_find_section(&unit->elf, SHT_LLVM_ADDRSIG);
    return index != 0 && unit->elf.sections[index].link != 0 && !elf_section_bytes(&unit->elf, index, table);
}

// A section with a name of the user's own may be an entry of a table, and one of .init is a part of a function.
static bool is_of_foldable_kind(const Link *link, const InputSection *section) {
    if (!is_live(section) || !is_loaded(section) || section->kind != SECTION_PLAIN || !section->data ||
        section->size == 0 || (section->flags & SHF_LINK_ORDER))
        return false;
    if (section->output == OUT_DATA_REL_RO)
        return true;
    return !(section->flags & SHF_WRITE) &&
           (section->output == OUT_TEXT || section->output == OUT_RODATA || section->output == OUT_EXCEPT_TABLE ||
            starts_with(link->sections->output_names.items[section->output], ".text."));
}

static void pin(const Survey *survey, const InputSection *section) {
    atomic_bool *is_foldable = &survey->result.of[section->object][place_in_object(survey->link, section)];
    if (atomic_load_explicit(is_foldable, memory_order_relaxed))
        atomic_store_explicit(is_foldable, false, memory_order_relaxed);
}

static void address_counts(const Survey *survey, uint32_t id) {
    const Binding *binding = &survey->link->bindings->symbols[id];
    if (binding->section && !(binding->flags & BINDING_AT_ANCHOR) && (survey->is_safe || !is_code(binding->section)))
        pin(survey, binding->section);
}

static void classify_task(void *context, size_t object) {
    Survey *survey = context;
    const Unit *unit = object_unit(survey->link->resolution, object);
    const ObjectSections *sections = &survey->link->sections->of[object];
    Bytes table;
    bool has_table = read_significance_table(unit, &table);
    atomic_bool *is_foldable = survey->result.of[object] = NEW_ARRAY(atomic_bool, sections->count);
    size_t count = 0;
    FOR_EACH (section, *sections) {
        bool may_fold = is_of_foldable_kind(survey->link, section) &&
                        (has_table || is_code(section) || section->output == OUT_EXCEPT_TABLE);
        atomic_init(is_foldable++, may_fold);
        count += may_fold;
    }
    survey->count += count;

    // A table with an entry for each function, such as of places to patch, must not list one twice.
    FOR_EACH (section, *sections) {
        const InputSection *described = (section->flags & SHF_LINK_ORDER) && is_loaded(section) && is_live(section)
                                            ? section_at(sections, unit->elf.sections[section->index].link)
                                            : NULL;
        if (described && section->output != OUT_EXCEPT_TABLE)
            pin(survey, described);
    }
}

// The table is a list of symbol indexes.
static void follow_table(const Survey *survey, const Unit *unit, const uint32_t *ids, Bytes table) {
    for (uint64_t index; uleb128_read(&table, &index);)
        if (index < unit->symbols.count)
            address_counts(survey, ids[index]);
}

static void follow_relocations(const Survey *survey, const Unit *unit, const uint32_t *ids,
                               const InputSection *section) {
    if (!is_live(section) || !is_loaded(section) || section->kind == SECTION_FRAMES ||
        section->output == OUT_EXCEPT_TABLE)
        return;
    for (uint32_t i = 0; i < section->relocation_count; i++) {
        const ElfRela *relocation = &section->relocations[i];
        const RelocationType *type = relocation_type(survey->link->target, relocation->type);
        bool takes_no_address = type->use == USE_CALL || (type->use == USE_NOTHING && !type->is_data);
        if (relocation->symbol < unit->symbols.count && (!is_code(section) || !takes_no_address) &&
            (survey->is_safe || relocation->symbol >= unit->symbols.first_global))
            address_counts(survey, ids[relocation->symbol]);
    }
}

static void pin_task(void *context, size_t object) {
    const Survey *survey = context;
    const Link *link = survey->link;
    const Unit *unit = object_unit(link->resolution, object);
    const ObjectBindings *own = &link->bindings->of[object];
    const Binding *symbols = link->bindings->symbols;
    for (uint32_t id = own->first_global; id < own->end; id++)
        if (symbols[id].flags & BINDING_EXPORTED)
            address_counts(survey, id);

    Bytes table;
    if (read_significance_table(unit, &table)) {
        follow_table(survey, unit, own->ids, table);
        return;
    }
    if (unit->kind == UNIT_INTERNAL) { // options and scripts can take any address that they name
        for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++)
            address_counts(survey, own->ids[i]);
        return;
    }
    for (uint32_t id = own->first; survey->is_safe && id < own->first_global; id++)
        if (symbols[id].type == STT_FUNC || symbols[id].type == STT_OBJECT)
            address_counts(survey, id);
    FOR_EACH (section, link->sections->of[object])
        follow_relocations(survey, unit, own->ids, section);
}

Foldable find_foldable(const Link *link) {
    size_t object_count = link->resolution->objects.count;
    Survey survey = {link, {NEW_ARRAY(atomic_bool *, object_count), 0}, link->options->layout.icf == ICF_SAFE, 0};
    parallel_for(object_count, classify_task, &survey);
    parallel_for(object_count, pin_task, &survey);
    return (Foldable){survey.result.of, survey.count};
}
