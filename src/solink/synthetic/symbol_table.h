// .symtab and .strtab: each object's local symbols, then each object's globals.
#pragma once

#include "link.h"

// A number of symbols and of bytes for their names: first one object's own, then where its own start.
typedef struct {
    uint32_t symbols;
    uint64_t name_bytes;
} SymbolSpan;

typedef struct SymbolTable {
    SymbolSpan *locals, *globals; // by object
    uint32_t *name_sizes;         // by id: one more than the length of the name; 0 if the symbol is left out
    uint32_t first_global;
    SymbolSpan end; // no symbols if the output is stripped
} SymbolTable;

SymbolTable *plan_symbol_table(const Link *link);
