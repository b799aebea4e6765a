// The ELF reader. It checks bounds, copies nothing from a little-endian ELF64 file, and never exits.
//
// Headers and symbols of the other class or byte order are converted, so callers see one form. The contents of
// sections are never converted.
#pragma once

#include "base.h"
#include "elf_format.h"

typedef struct {
    Bytes bytes;
    ElfHeader header;
    const ElfSection *sections;
    uint32_t section_count;
    Str section_names; // ends in a NUL
} ElfFile;

typedef struct {
    const ElfSymbol *items;
    uint32_t count;
    uint32_t first_global;
    Str names;                     // ends in a NUL
    const uint8_t *large_sections; // SHT_SYMTAB_SHNDX: a word for each symbol, or NULL
} ElfSymbols;

bool elf_has_magic(Bytes bytes);

// Checks the file header, the place of the section table, and the table of section names.
Error elf_open(Bytes bytes, ElfFile *file);

static inline bool elf_is_64_little(const ElfFile *file) {
    return file->header.ident[EI_CLASS] == ELFCLASS64 && file->header.ident[EI_DATA] == ELFDATA2LSB;
}

static inline unsigned elf_word_size(const ElfFile *file) {
    return file->header.ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

// An integer of up to 8 bytes, in the file's byte order.
uint64_t elf_load(const ElfFile *file, const uint8_t *place, unsigned size);

// The index of the section of this type, or 0. It is for types of which a file has at most one.
uint32_t elf_find_section(const ElfFile *file, uint32_t type);

// A section's contents; empty for SHT_NOBITS.
Error elf_section_bytes(const ElfFile *file, uint32_t index, Bytes *bytes);

Error elf_string_table(const ElfFile *file, uint32_t index, Str *table);

// The symbol table in section `index`; 0 gives an empty one.
Error elf_read_symbols(const ElfFile *file, uint32_t index, ElfSymbols *symbols);

Error elf_read_segments(const ElfFile *file, const ElfSegment **segments, uint32_t *count);

// The string at `offset`, or NULL if that is outside the table.
static inline const char *elf_string(Str table, uint64_t offset) {
    return LIKELY(offset < table.size) ? table.data + offset : NULL;
}

static inline const char *elf_section_name(const ElfFile *file, uint32_t index) {
    const char *name = elf_string(file->section_names, file->sections[index].name);
    return name ? name : "<bad name>";
}

// The section that holds a symbol, not yet checked against the section count; 0 if it is undefined, absolute or common.
static inline uint32_t elf_symbol_section(const ElfSymbols *symbols, uint32_t index) {
    uint32_t section = symbols->items[index].section;
    if (LIKELY(section < SHN_LORESERVE))
        return section;
    return section == SHN_XINDEX && symbols->large_sections ? load32(symbols->large_sections + 4 * (size_t)index) : 0;
}
