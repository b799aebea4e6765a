// Compresses the contents of sections. They are cut into shards of one size, so the result does not depend on the
// threads.
#pragma once

#include "elf_format.h"
#include "options/options.h"

typedef struct {
    uint32_t number; // the caller's name for it
    ElfSection header;
    const uint8_t *plain;
    VECTOR(Bytes) parts; // what the file is to hold, end to end
} Packing;

typedef VECTOR(Packing) Packings;

static inline bool is_compressible(const char *name, const ElfSection *header) {
    return header->type == SHT_PROGBITS && !(header->flags & SHF_ALLOC) && starts_with(name, ".debug");
}

// Gives parts and a new header to each section that shrinks, and takes the others off the list.
void pack_sections(Compression style, Packings *sections);
