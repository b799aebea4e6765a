// The ELF writer: the file header, program and section headers, and symbol and string tables, for little-endian ELF64.
//
// Describe the file in an ElfImage, call elf_image_finish to learn its size, put the contents of the sections at their
// offsets, and call elf_image_write_headers.
#pragma once

#include "elf_format.h"
#include "vector.h"

typedef struct {
    const char *name;
    ElfSection header; // the writer sets header.name
    uint32_t
        relocations; // the index of its table of relocations, or 0; that has no name, and gets ".rela" and this one
} ElfImageSection;

typedef struct {
    ElfHeader header; // the caller sets type, machine, entry, flags and ident[EI_OSABI]
    VECTOR(ElfSegment) segments;
    VECTOR(ElfImageSection) sections; // by section index
} ElfImage;

// Returns the section's index. The first call also adds the null section.
uint32_t elf_image_add_section(ElfImage *image, const char *name, ElfSection header);

// Starts an image with `count` sections, for the caller to fill in from index 1 on, on any threads.
void elf_image_reserve(ElfImage *image, uint32_t count);

// The header of the table that relocates section `target`.
ElfSection elf_relocations_header(uint32_t target, uint64_t target_flags, uint32_t symbol_table, uint64_t count);

// The size of the file header and the program headers, which start the file.
uint64_t elf_headers_size(size_t segment_count);

// Gives file offsets, from `offset` on, to the sections from index `first` on; then adds .shstrtab and places the
// section table. Returns the size of the file.
uint64_t elf_image_finish(ElfImage *image, uint32_t first, uint64_t offset);

// Places those sections and the table again, after their sizes have changed.
uint64_t elf_image_place(ElfImage *image, uint32_t first, uint64_t offset);

// Writes both kinds of header table, the file header and .shstrtab.
void elf_image_write_headers(const ElfImage *image, uint8_t *file);

// The same in two parts, for a file that is never in memory whole. The tail is .shstrtab and the section table.
void elf_image_write_head(const ElfImage *image, uint8_t *head);
void elf_image_write_tail(const ElfImage *image, uint8_t *tail);
uint64_t elf_image_tail_offset(const ElfImage *image);

// A place in a symbol table and its string table. Threads can fill disjoint parts with a cursor each.
typedef struct {
    ElfSymbol *symbols;
    uint8_t *large_sections; // SHT_SYMTAB_SHNDX; needed only if a section index can reach SHN_LORESERVE
    char *strings;
    uint32_t next_symbol;
    uint32_t next_string;                // offset 0 is the empty name
    uint32_t first_symbol, first_string; // where the three arrays start, if they hold only a part of their tables
} ElfSymbolCursor;

// The bytes that a name takes in a string table.
static inline size_t elf_string_size(Str name) {
    return name.size + (name.size != 0);
}

// Appends to a zeroed string table, and returns the string's offset.
static inline uint32_t elf_put_string(ElfSymbolCursor *cursor, Str name) {
    if (name.size == 0)
        return 0;
    uint32_t offset = cursor->next_string;
    memcpy(cursor->strings + (offset - cursor->first_string), name.data, name.size);
    cursor->next_string += (uint32_t)name.size + 1;
    return offset;
}

// Appends a symbol whose name has its place already. `section` is the index of its section, or 0 to keep symbol.section
// (undefined, absolute, common).
static inline void elf_put_named_symbol(ElfSymbolCursor *cursor, ElfSymbol symbol, uint32_t section) {
    size_t place = cursor->next_symbol++ - cursor->first_symbol;
    if (UNLIKELY(section >= SHN_LORESERVE)) {
        symbol.section = SHN_XINDEX;
        if (cursor->large_sections)
            store32(cursor->large_sections + 4 * place, section);
    } else if (section != 0) {
        symbol.section = (uint16_t)section;
    }
    cursor->symbols[place] = symbol;
}

// Appends a symbol and its name.
static inline void elf_put_symbol(ElfSymbolCursor *cursor, Str name, ElfSymbol symbol, uint32_t section) {
    symbol.name = elf_put_string(cursor, name);
    elf_put_named_symbol(cursor, symbol, section);
}
