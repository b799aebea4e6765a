// The loader reads no section table, so tools such as sstrip remove it.
#include "report/inspect/module.h"

enum { STRINGS = 1, DYNAMIC, FIRST_TABLE };

static const struct {
    int64_t tag;
    uint32_t type; // SHT_NULL for a table that matters only as the end of another
} tables[] = {
    {DT_SYMTAB, SHT_DYNSYM}, {DT_VERSYM, SHT_GNU_versym}, {DT_VERDEF, SHT_GNU_verdef}, {DT_VERNEED, SHT_GNU_verneed},
    {DT_RELA, SHT_RELA},     {DT_STRTAB, SHT_NULL},       {DT_HASH, SHT_NULL},         {DT_GNU_HASH, SHT_NULL},
    {DT_REL, SHT_NULL},      {DT_JMPREL, SHT_NULL},
};

// Most tables have no recorded size. Each is taken to end where the next one, or its segment, does.
static ElfSection locate(const Module *module, const ElfDynamicEntries *entries, int64_t tag, uint32_t type) {
    uint64_t address = elf_dynamic_value(entries, tag), size = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (elf_dynamic_value(entries, tables[i].tag) > address)
            size = min_u64(size, elf_dynamic_value(entries, tables[i].tag) - address);
    FOR_EACH (segment, module->segments) {
        uint64_t offset = address - segment->address;
        if (address != 0 && segment->type == PT_LOAD && offset < segment->file_size)
            return (ElfSection){.type = type,
                                .address = address,
                                .offset = segment->offset + offset,
                                .size = min_u64(size, segment->file_size - offset),
                                .link = STRINGS};
    }
    return (ElfSection){.type = SHT_NULL};
}

Error module_recover_sections(Module *module) {
    ElfFile *elf = &module->elf;
    const ElfSegment *dynamic = module_segment(module, PT_DYNAMIC);
    if (!dynamic || dynamic->file_size == 0)
        return NULL;
    ElfDynamicEntries entries =
        elf_dynamic_entries(elf, (Bytes){elf->bytes.data + dynamic->offset, dynamic->file_size});
    ElfSection *sections = NEW_ARRAY(ElfSection, FIRST_TABLE + COUNT_OF(tables));
    sections[STRINGS] = locate(module, &entries, DT_STRTAB, SHT_STRTAB);
    if (sections[STRINGS].type == SHT_NULL)
        return "corrupt dynamic section: it has no string table";
    sections[STRINGS].size = min_u64(sections[STRINGS].size, elf_dynamic_value(&entries, DT_STRSZ));
    sections[DYNAMIC] =
        (ElfSection){.type = SHT_DYNAMIC, .offset = dynamic->offset, .size = dynamic->file_size, .link = STRINGS};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        ElfSection *section = &sections[FIRST_TABLE + i];
        *section = locate(module, &entries, tables[i].tag, tables[i].type);
        if (section->type == SHT_DYNSYM)
            section->size -= section->size % (elf_word_size(elf) == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
        if (section->type == SHT_RELA)
            section->size = min_u64(section->size, elf_dynamic_value(&entries, DT_RELASZ));
    }
    elf->sections = sections;
    elf->section_count = FIRST_TABLE + COUNT_OF(tables);
    return NULL;
}
