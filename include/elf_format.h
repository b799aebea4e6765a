// The ELF64 records, at any alignment: a member of an archive is only 2-byte aligned. Constants come from <elf.h>.
#pragma once

#include <elf.h>
#include <stdint.h>

#define PACKED __attribute__((packed))

typedef struct PACKED {
    uint8_t ident[EI_NIDENT];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments_offset, sections_offset;
    uint32_t flags;
    uint16_t header_size, segment_size, segment_count, section_size, section_count, section_names_index;
} ElfHeader;

typedef struct PACKED {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
} ElfSegment;

typedef struct PACKED {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entry_size;
} ElfSection;

typedef struct PACKED {
    uint32_t name;
    uint8_t info, other;
    uint16_t section;
    uint64_t value, size;
} ElfSymbol;

typedef struct PACKED {
    uint64_t offset;
    uint32_t type, symbol; // the two halves of r_info
    int64_t addend;
} ElfRela;

typedef struct PACKED {
    int64_t tag;
    uint64_t value;
} ElfDynamic;

typedef struct PACKED {
    uint32_t type, reserved;
    uint64_t size, alignment; // of the plain contents
} ElfCompression;

_Static_assert(sizeof(ElfHeader) == sizeof(Elf64_Ehdr) && sizeof(ElfSegment) == sizeof(Elf64_Phdr) &&
                   sizeof(ElfSection) == sizeof(Elf64_Shdr) && sizeof(ElfSymbol) == sizeof(Elf64_Sym) &&
                   sizeof(ElfRela) == sizeof(Elf64_Rela) && sizeof(ElfDynamic) == sizeof(Elf64_Dyn),
               "records must match the gABI");

// Values that <elf.h> lacks.
#define ELF_COMPRESS_ZSTD 2
#define ELF_VERSION_HIDDEN 0x8000
#define SHT_LLVM_ADDRSIG 0x6fff4c03
#define SHT_LLVM_LTO 0x6fff4c0c

static inline unsigned elf_symbol_binding(const ElfSymbol *symbol) {
    return ELF64_ST_BIND(symbol->info);
}

static inline unsigned elf_symbol_type(const ElfSymbol *symbol) {
    return ELF64_ST_TYPE(symbol->info);
}

static inline unsigned elf_symbol_visibility(const ElfSymbol *symbol) {
    return ELF64_ST_VISIBILITY(symbol->other);
}
