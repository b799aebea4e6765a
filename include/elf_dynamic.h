// What a shared library or program tells the loader: its dynamic section and its symbol versions.
// Like the rest of the ELF reader, this takes any class and byte order, checks bounds, and never exits.
#pragma once

#include "elf_reader.h"
#include "vector.h"

typedef VECTOR(ElfDynamic) ElfDynamicEntries;

typedef struct {
    ElfDynamicEntries entries; // those before DT_NULL
    const char *soname;        // these four are NULL if absent
    const char *run_path, *old_run_path, *audit;
    TextList needed;
    const uint8_t *version_indexes; // 16 little-endian bits for each symbol, or NULL
    TextList versions;              // the names of those that it defines, by index; NULL for a gap
} ElfDynamicInfo;

typedef struct {
    const char *library, *name;
    uint16_t index;
    bool is_weak;
} ElfVersionNeed;

typedef VECTOR(ElfVersionNeed) ElfVersionNeeds;

// `symbol_count` is that of the dynamic symbol table. A file without a dynamic section gives an empty result.
Error elf_read_dynamic(const ElfFile *file, uint32_t symbol_count, ElfDynamicInfo *info);

Error elf_read_version_needs(const ElfFile *file, ElfVersionNeeds *needs);

ElfDynamicEntries elf_dynamic_entries(const ElfFile *file, Bytes bytes);

// NULL if there is no such entry.
const ElfDynamic *elf_dynamic_find(const ElfDynamicEntries *entries, int64_t tag);

// 0 if there is no such entry.
static inline uint64_t elf_dynamic_value(const ElfDynamicEntries *entries, int64_t tag) {
    const ElfDynamic *entry = elf_dynamic_find(entries, tag);
    return entry ? entry->value : 0;
}
