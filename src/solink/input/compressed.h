// Compressed input sections: SHF_COMPRESSED with zlib or zstd, and the older .zdebug sections.
#pragma once

#include "base.h"
#include "elf_format.h"

typedef struct {
    const char *name;
    ElfSection header;
    Bytes contents;
} SectionView;

static inline bool is_compressed(const ElfSection *header, const char *name) {
    return (header->flags & SHF_COMPRESSED) || (!(header->flags & SHF_ALLOC) && starts_with(name, ".zdebug"));
}

// Turns a compressed section into the plain one that it stands for. Its alignment is still to be checked.
Error expand_section(SectionView *section);
