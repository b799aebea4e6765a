// The symbol table of a relocatable output: one symbol for each section, then each object's locals, then its globals.
// Hidden symbols stay global, common ones stay common, and versions stay in the names.
#pragma once

#include "elf_writer.h"
#include "relocatable/combine.h"
#include "synthetic/symbol_table.h"

typedef struct {
    SymbolTable table;
    uint32_t *indexes; // by id, as rewrite.h says
} KeptSymbols;

const KeptSymbols *plan_kept_symbols(const Link *link, const Combined *combined);

// Whether a group's signature is gone, or stands in the group's own section. The output then makes one: the object's
// locals start with these.
bool needs_new_signature(const Link *link, const KeptSymbols *kept, uint32_t object, const KeptGroup *group);

// `tables` points at the starts of the tables.
void write_kept_symbols(const Link *link, const Combined *combined, const KeptSymbols *kept, uint32_t object,
                        ElfSymbolCursor tables);

static inline uint32_t symbol_of_section(size_t output) {
    return 1 + (uint32_t)output;
}
