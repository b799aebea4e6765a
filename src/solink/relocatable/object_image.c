// The section table of a relocatable output.
#include "relocatable/object_plan.h"

#include "layout/layout.h"
#include "parallel.h"

enum { SECTIONS_PER_TASK = 4096 };

static uint32_t linked_section(const ObjectPlan *plan, const InputSection *section) {
    const Link *link = plan->link;
    uint32_t index = object_unit(link->resolution, section->object)->elf.sections[section->index].link;
    const InputSection *linked = section_at(&link->sections->of[section->object], index);
    return linked && is_live(linked) ? index_of_section(plan->combined, linked->output) : 0;
}

// Symbols and relocations still count from the start of the section.
static uint64_t given_address(const Options *options, const CombinedSection *section) {
    if (LIKELY(options->layout.section_starts.count == 0) || (section->flags & SHF_GROUP))
        return 0;
    const SectionStart *start = find_section_start(&options->layout, section->name);
    return start ? start->address : 0;
}

static void describe_sections_task(void *context, size_t task) {
    const ObjectPlan *plan = context;
    const Combined *combined = plan->combined;
    Range outputs = task_range(task, SECTIONS_PER_TASK, combined->sections.count);
    for (size_t output = outputs.begin; output < outputs.end; output++) {
        const CombinedSection *section = &combined->sections.items[output];
        uint32_t index = index_of_section(combined, output);
        ElfImageSection *described = &plan->image.sections.items[index];
        *described =
            (ElfImageSection){section->name,
                              {.type = section->type,
                               .flags = section->flags,
                               .address = given_address(plan->link->options, section),
                               .size = section->size,
                               .link = section->flags & SHF_LINK_ORDER ? linked_section(plan, section->first) : 0,
                               .alignment = (uint64_t)1 << section->alignment_log2,
                               .entry_size = section->entry_size}};
        if (section->relocation_count == 0)
            continue;
        described->relocations = index_of_relocations(combined, section->relocation_table);
        plan->image.sections.items[described->relocations].header =
            elf_relocations_header(index, section->flags, plan->symbol_table, section->relocation_count);
    }
}

static void describe_groups_task(void *context, size_t object) {
    const ObjectPlan *plan = context;
    const Link *link = plan->link;
    const CombinedObject *own = &plan->combined->of[object];
    const ElfSection *headers = object_unit(link->resolution, object)->elf.sections;
    uint32_t next_signature = plan->symbols->table.locals[object].symbols;
    for (size_t i = 0; i < own->groups.count; i++) {
        const KeptGroup *group = &own->groups.items[i];
        uint32_t signature = needs_new_signature(link, plan->symbols, (uint32_t)object, group)
                                 ? next_signature++
                                 : plan->symbols->indexes[link->bindings->of[object].ids[headers[group->section].info]];
        plan->image.sections.items[index_of_group(own, i)] =
            (ElfImageSection){".group",
                              {.type = SHT_GROUP,
                               .size = 4 * (1 + (uint64_t)group->member_count),
                               .link = plan->symbol_table,
                               .info = signature,
                               .alignment = 4,
                               .entry_size = 4}};
    }
}

static uint32_t add_table(ObjectPlan *plan, StandardOutput output, uint64_t size, uint32_t link, uint32_t info) {
    const OutputTraits *traits = &standard_outputs[output];
    return elf_image_add_section(&plan->image, traits->name,
                                 (ElfSection){.type = traits->type,
                                              .size = size,
                                              .link = link,
                                              .info = info,
                                              .alignment = max_u64(traits->alignment, 1),
                                              .entry_size = traits->entry_size});
}

static void add_tables(ObjectPlan *plan) {
    const SymbolTable *table = &plan->symbols->table;
    add_table(plan, OUT_SYMTAB, table->end.symbols * sizeof(ElfSymbol), plan->symbol_table + 1, table->first_global);
    plan->symbol_names = add_table(plan, OUT_STRTAB, table->end.name_bytes, 0, 0);
    if (index_of_relocations(plan->combined, 0) > SHN_LORESERVE)
        plan->large_indexes =
            add_table(plan, OUT_SYMTAB_SHNDX, table->end.symbols * sizeof(uint32_t), plan->symbol_table, 0);
    if (plan->significant_addresses.data)
        plan->address_table = elf_image_add_section(&plan->image, ".llvm_addrsig",
                                                    (ElfSection){.type = SHT_LLVM_ADDRSIG,
                                                                 .flags = SHF_EXCLUDE,
                                                                 .size = plan->significant_addresses.size,
                                                                 .link = plan->symbol_table,
                                                                 .alignment = 1});
}

void plan_object_image(ObjectPlan *plan) {
    const Link *link = plan->link;
    const Combined *combined = plan->combined;
    plan->image.header = describe_header(link);
    FOR_EACH (section, combined->sections) // the gABI leaves this flag's meaning to the system
        if (section->flags & SHF_GNU_RETAIN)
            plan->image.header.ident[EI_OSABI] = ELFOSABI_GNU;
    plan->symbol_table = index_of_relocations(combined, combined->relocation_table_count);
    elf_image_reserve(&plan->image, plan->symbol_table);
    parallel_for(divide_up(combined->sections.count, SECTIONS_PER_TASK), describe_sections_task, plan);
    parallel_for(link->resolution->objects.count, describe_groups_task, plan);
    add_tables(plan);
    plan->file_size = elf_image_finish(&plan->image, 1, elf_headers_size(0));
}
