// Compresses the contents of sections, in shards whose bounds do not depend on the threads.
#pragma once

#include "elf_format.h"
#include "options/options.h"

typedef struct {
    Bytes packed;
    size_t plain_size;
    uint32_t checksum;
} Shard;

typedef VECTOR(Shard) Shards;
typedef VECTOR(Bytes) SectionParts;

static inline bool is_compressible(const char *name, const ElfSection *header) {
    return header->type == SHT_PROGBITS && !(header->flags & SHF_ALLOC) && starts_with(name, ".debug");
}

// Compresses a stretch of a section, which need not outlast the call. Outside a task it uses all threads.
Shards pack_stretch(Compression style, Bytes plain, bool ends_section);

// Given all the shards of a section, returns what the file is to hold, end to end, and updates the header. If that
// would be no smaller, it returns nothing and leaves the header alone.
SectionParts join_shards(Compression style, Shards shards, ElfSection *header);
