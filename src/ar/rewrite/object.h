// A relocatable ELF object taken apart, so that it can be changed and written again.
//
// Sections and symbols keep their numbers until the object is written. That renumbers them wherever they appear.
#pragma once

#include "elf_reader.h"
#include "vector.h"

#define OBJECT_IS_LTO "it is an LTO object; compile it without -flto"

typedef struct {
    const char *name;
    ElfSection header;
    Bytes contents;
    bool is_dropped; // its relocations and symbols go with it, and so does a group that is left empty
} ObjectSection;

typedef struct {
    Str name;
    ElfSymbol entry;
    uint32_t section; // 0 if it is undefined, absolute or common
} ObjectSymbol;

typedef struct {
    ElfFile file;
    VECTOR(ObjectSection) sections;
    VECTOR(ObjectSymbol) symbols; // more may be appended, of any binding
    uint32_t symbol_table;        // its section, or 0
    bool has_changed;
} Object;

// Afterwards every number of a section or a symbol outside relocations is in range.
Error object_read(Bytes bytes, Object *object);

Error object_write(Object *object, Bytes *bytes);

// A group section is a word of flags, and then the numbers of its sections.
static inline size_t group_size(const ObjectSection *group) {
    return group->contents.size / 4 - 1;
}

static inline uint32_t section_in_group(const ObjectSection *group, size_t index) {
    return load32(group->contents.data + 4 * (index + 1));
}

static inline bool is_relocation_section(const ElfSection *header) {
    return header->type == SHT_RELA || header->type == SHT_REL;
}

// Whether sh_info holds the number of a section.
static inline bool applies_to_section(const ElfSection *header) {
    return is_relocation_section(header) || ((header->flags & SHF_INFO_LINK) && header->type != SHT_GROUP);
}
