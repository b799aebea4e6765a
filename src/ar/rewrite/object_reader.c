#include "object.h"

#define SHT_CREL 0x40000014

static const char corrupt_section[] = "corrupt ELF file: a section refers to a section or symbol that is not there";
static const char is_foreign[] = "only 64-bit little-endian ELF objects, other than MIPS, can be rewritten";

static Error read_symbols(Object *object) {
    ElfSymbols table;
    object->symbol_table = elf_find_section(&object->file, SHT_SYMTAB);
    Error error = elf_read_symbols(&object->file, object->symbol_table, &table);
    if (error)
        return error;
    object->symbols.capacity = table.count;
    object->symbols.items = NEW_ARRAY(ObjectSymbol, table.count);
    for (uint32_t i = 0; i < table.count; i++) {
        const char *name = elf_string(table.names, table.items[i].name);
        uint32_t section = elf_symbol_section(&table, i);
        if (!name || section >= object->file.section_count || (table.items[i].section == SHN_XINDEX && section == 0))
            return "corrupt ELF file: a symbol's name or section is not there";
        PUSH(object->symbols, (ObjectSymbol){str_of(name), table.items[i], section});
    }
    return NULL;
}

static Error check_group(const Object *object, const ObjectSection *group) {
    if (group->contents.size < 4 || group->contents.size % 4 != 0 || group->header.info >= object->symbols.count)
        return corrupt_section;
    for (size_t i = 0; i < group_size(group); i++)
        if (section_in_group(group, i) >= object->file.section_count)
            return corrupt_section;
    return NULL;
}

static Error read_section(Object *object, uint32_t index) {
    const ElfFile *file = &object->file;
    ObjectSection section = {.name = elf_section_name(file, index), .header = file->sections[index]};
    const ElfSection *header = &section.header;
    if (index == 0)
        section.header = (ElfSection){0};
    Error error = index == 0 ? NULL : elf_section_bytes(file, index, &section.contents);
    PUSH(object->sections, section);
    if (error)
        return error;
    if (header->link >= file->section_count || (applies_to_section(header) && header->info >= file->section_count))
        return corrupt_section;
    if (header->alignment > UINT32_MAX || (header->alignment != 0 && !is_power_of_two(header->alignment)))
        return "corrupt ELF file: the alignment of a section is wrong";
    if (header->type == SHT_CREL)
        return "it has compact relocations (CREL)";
    if (header->type == SHT_LLVM_LTO)
        return OBJECT_IS_LTO;
    return header->type == SHT_GROUP ? check_group(object, &section) : NULL;
}

Error object_read(Bytes bytes, Object *object) {
    *object = (Object){0};
    Error error = elf_has_magic(bytes) ? elf_open(bytes, &object->file) : is_foreign;
    if (error)
        return error;
    const ElfHeader *header = &object->file.header;
    if (header->type != ET_REL)
        return "it is not a relocatable object";
    // MIPS64 has a layout of its own for relocations.
    if (!elf_is_64_little(&object->file) || header->machine == EM_MIPS)
        return is_foreign;
    error = read_symbols(object);
    object->sections.capacity = object->file.section_count;
    object->sections.items = NEW_ARRAY(ObjectSection, object->file.section_count);
    for (uint32_t i = 0; i < object->file.section_count && !error; i++)
        error = read_section(object, i);
    return error;
}
