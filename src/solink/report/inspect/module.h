// One ELF file of any kind, class and byte order, as --inspect sees it.
//
// Once it is open, every symbol has a name, and every section and segment lies within the file.
#pragma once

#include "arch/target.h"
#include "elf_dynamic.h"
#include "report/interface/interface.h"

typedef enum {
    KIND_OBJECT,
    KIND_ARCHIVE,
    KIND_LIBRARY,
    KIND_PROGRAM,
    KIND_STATIC_PROGRAM,
    KIND_DEBUG_FILE,
    KIND_OTHER,
} FileKind;

typedef struct {
    ElfFile elf;
    FileKind kind;
    bool has_section_table; // otherwise `elf` has made-up sections for what the loader reads
    struct {
        const ElfSegment *items;
        uint32_t count;
    } segments;
    const char *interpreter;
    ElfSymbols symbols; // the dynamic ones, if the file has a dynamic section
    ElfDynamicInfo dynamic;
    ElfVersionNeeds version_needs;
    IdList need_of_version; // by version index: the place in version_needs, from 1
    bool *is_copy;          // by symbol: a library's variable that this program holds; may be NULL
} Module;

typedef struct {
    const char *name;
    const char *version; // NULL if it has none
    const char *member;  // of an archive, or NULL
    const char *library; // for an import, where the loader would find it; NULL if nowhere, or not known
    uint64_t size;
    ExportKind kind;
    bool is_import, is_export; // neither if it is local, or stands for a version
    bool is_weak, is_old_version;
    bool is_hidden; // it can be linked against, but no library would export it
    bool has_first_version;
} ModuleSymbol;

// The cause does not name the file.
Error module_open(Bytes bytes, Module *module);

ModuleSymbol module_symbol(const Module *module, uint32_t index);

// NULL if there is none.
const ElfSegment *module_segment(const Module *module, uint32_t type);

// NULL if solink does not link for its machine.
const Target *module_target(const Module *module);

// recovery.c: gives a file without a section table the sections that its dynamic segment describes.
Error module_recover_sections(Module *module);
