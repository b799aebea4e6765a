#include "object.h"

#include "elf_writer.h"

#define DROPPED UINT32_MAX

typedef struct {
    Object *object;
    ElfImage image;
    uint32_t *section_numbers, *symbol_numbers; // the new number of each
    uint32_t symbol_count, first_global;
    uint64_t names_size;
    bool renumbers_symbols;
    uint32_t symbol_table, large_sections, names; // the sections made here
} Writer;

static size_t kept_group_size(const Object *object, const ObjectSection *group) {
    size_t count = 0;
    for (size_t i = 0; i < group_size(group); i++)
        count += !object->sections.items[section_in_group(group, i)].is_dropped;
    return count;
}

static void drop_dependents(Object *object) {
    ObjectSection *sections = object->sections.items;
    FOR_EACH (section, object->sections)
        section->is_dropped |= (section->header.flags & SHF_LINK_ORDER) && sections[section->header.link].is_dropped;
    FOR_EACH (section, object->sections)
        section->is_dropped |= applies_to_section(&section->header) && sections[section->header.info].is_dropped;
    FOR_EACH (section, object->sections)
        section->is_dropped |= section->header.type == SHT_GROUP && kept_group_size(object, section) == 0;
}

static void number_symbols(Writer *writer, bool locals) {
    const Object *object = writer->object;
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const ObjectSymbol *symbol = &object->symbols.items[i];
        if ((elf_symbol_binding(&symbol->entry) == STB_LOCAL) != locals)
            continue;
        bool is_dropped = object->sections.items[symbol->section].is_dropped;
        writer->symbol_numbers[i] = is_dropped ? DROPPED : writer->symbol_count++;
        writer->names_size += is_dropped ? 0 : elf_string_size(symbol->name);
        writer->renumbers_symbols |= writer->symbol_numbers[i] != i;
    }
}

// These are written anew. Clang keeps the names of sections and of symbols in one table.
static bool is_table(const Object *object, uint32_t index) {
    const ObjectSection *section = &object->sections.items[index];
    if (section->header.type == SHT_STRTAB)
        return (const char *)section->contents.data == object->file.section_names.data ||
               index == object->sections.items[object->symbol_table].header.link;
    return section->header.type == SHT_SYMTAB || section->header.type == SHT_SYMTAB_SHNDX;
}

static void add_symbol_tables(Writer *writer) {
    ElfImage *image = &writer->image;
    uint64_t count = writer->symbol_count;
    ElfSection names = {.type = SHT_STRTAB, .size = writer->names_size, .alignment = 1};
    writer->names = elf_image_add_section(image, ".strtab", names);
    ElfSection table = {.type = SHT_SYMTAB,
                        .size = count * sizeof(ElfSymbol),
                        .link = writer->names,
                        .info = writer->first_global,
                        .alignment = 8,
                        .entry_size = sizeof(ElfSymbol)};
    writer->symbol_table = elf_image_add_section(image, ".symtab", table);
    writer->section_numbers[writer->object->symbol_table] = writer->symbol_table;
    ElfSection large = {
        .type = SHT_SYMTAB_SHNDX, .size = 4 * count, .link = writer->symbol_table, .alignment = 4, .entry_size = 4};
    if (writer->symbol_table >= SHN_LORESERVE)
        writer->large_sections = elf_image_add_section(image, ".symtab_shndx", large);
}

// The table of address-significant symbols holds their numbers; without it a linker assumes that all are.
static void number_sections(Writer *writer) {
    Object *object = writer->object;
    for (uint32_t i = 1; i < object->sections.count; i++) {
        ObjectSection *section = &object->sections.items[i];
        bool is_outdated = section->header.type == SHT_LLVM_ADDRSIG && writer->renumbers_symbols;
        section->is_dropped |= is_outdated || is_table(object, i);
        if (!section->is_dropped)
            writer->section_numbers[i] = elf_image_add_section(&writer->image, section->name, section->header);
    }
    if (object->symbol_table != 0)
        add_symbol_tables(writer);
}

static Error renumber_header(const Writer *writer, const ObjectSection *section, ElfSection *header) {
    header->link = writer->section_numbers[header->link];
    if (applies_to_section(header))
        header->info = writer->section_numbers[header->info];
    if (header->type != SHT_GROUP)
        return NULL;
    header->size = 4 * (1 + kept_group_size(writer->object, section));
    header->info = writer->symbol_numbers[header->info];
    return header->info == DROPPED ? "a group is named after a symbol in a debug section" : NULL;
}

static Error renumber_relocations(const Writer *writer, const ObjectSection *section, uint8_t *contents) {
    size_t size = section->header.type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t offset = 0; offset + size <= section->contents.size; offset += size) {
        uint8_t *field = contents + offset + offsetof(ElfRela, symbol);
        if (load32(field) >= writer->object->symbols.count)
            return "corrupt ELF file: a relocation refers to a symbol that is not there";
        uint32_t number = writer->symbol_numbers[load32(field)];
        if (number == DROPPED)
            return arena_format("%s refers to a debug section", section->name);
        store32(field, number);
    }
    return NULL;
}

static void write_group(const Writer *writer, const ObjectSection *group, uint8_t *contents) {
    store32(contents, load32(group->contents.data));
    for (size_t i = 0; i < group_size(group); i++)
        if (!writer->object->sections.items[section_in_group(group, i)].is_dropped)
            store32(contents += 4, writer->section_numbers[section_in_group(group, i)]);
}

static uint8_t *place_of(const Writer *writer, uint32_t number, uint8_t *file) {
    return file + writer->image.sections.items[number].header.offset;
}

static Error write_section(const Writer *writer, uint32_t index, uint8_t *file) {
    const ObjectSection *section = &writer->object->sections.items[index];
    uint8_t *contents = place_of(writer, writer->section_numbers[index], file);
    if (section->header.type == SHT_GROUP)
        write_group(writer, section, contents);
    else
        memcpy(contents, section->contents.data, section->contents.size);
    return is_relocation_section(&section->header) ? renumber_relocations(writer, section, contents) : NULL;
}

static void write_symbols(const Writer *writer, uint8_t *file) {
    ElfSymbolCursor cursor = {
        .symbols = (ElfSymbol *)place_of(writer, writer->symbol_table, file),
        .large_sections = writer->large_sections ? place_of(writer, writer->large_sections, file) : NULL,
        .strings = (char *)place_of(writer, writer->names, file),
        .next_string = 1,
    };
    for (uint32_t i = 0; i < writer->object->symbols.count; i++) {
        const ObjectSymbol *symbol = &writer->object->symbols.items[i];
        cursor.next_symbol = writer->symbol_numbers[i];
        if (cursor.next_symbol != DROPPED)
            elf_put_symbol(&cursor, symbol->name, symbol->entry, writer->section_numbers[symbol->section]);
    }
}

static Error plan_image(Writer *writer) {
    Object *object = writer->object;
    drop_dependents(object);
    number_symbols(writer, true);
    writer->first_global = writer->symbol_count;
    number_symbols(writer, false);
    number_sections(writer);
    Error error = NULL;
    for (uint32_t i = 1; i < object->sections.count && !error; i++)
        if (!object->sections.items[i].is_dropped)
            error = renumber_header(writer, &object->sections.items[i],
                                    &writer->image.sections.items[writer->section_numbers[i]].header);
    return error;
}

Error object_write(Object *object, Bytes *bytes) {
    Writer writer = {.object = object,
                     .image.header = object->file.header,
                     .section_numbers = NEW_ARRAY(uint32_t, object->sections.count),
                     .symbol_numbers = NEW_ARRAY(uint32_t, object->symbols.count),
                     .names_size = 1};
    Error error = plan_image(&writer);
    if (error)
        return error;
    // Only sections or names that overlap, or absurd alignments, make an object grow this much.
    uint64_t size = elf_image_finish(&writer.image, 1, elf_headers_size(0));
    if (size > 8 * object->file.bytes.size + 64 * MIB || writer.names_size > UINT32_MAX)
        return "corrupt ELF file: its parts are far larger than the file";

    uint8_t *file = NEW_ARRAY(uint8_t, size);
    for (uint32_t i = 1; i < object->sections.count && !error; i++)
        if (!object->sections.items[i].is_dropped)
            error = write_section(&writer, i, file);
    write_symbols(&writer, file);
    elf_image_write_headers(&writer.image, file);
    *bytes = (Bytes){file, size};
    return error;
}
