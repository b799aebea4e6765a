// .dynsym: what the output imports and exports.
//
// The GNU hash table dictates the order of the table: imports first, then the rest by bucket. The list here is in the
// order of the ids instead, in which names and definitions lie together in memory; so is .dynstr.
#pragma once

#include "resolve/bindings.h"

typedef enum { DYNAMIC_SYMBOL_OWN, DYNAMIC_SYMBOL_COPY_ALIAS, DYNAMIC_SYMBOL_VERSION } DynamicSymbolKind;

typedef struct {
    const char *name;
    uint32_t name_size;
    uint32_t name_offset; // in .dynstr
    uint32_t hash;        // GNU's
    uint32_t source;      // an id; or, by kind, a place among the copies' aliases or the named versions
    uint32_t index;       // in .dynsym
    uint8_t kind;         // a DynamicSymbolKind
    bool is_hashed;       // the loader can find it
    bool is_from_library; // its version is one that the output needs, not one that it defines
} DynamicSymbol;

typedef struct DynamicSymbols {
    DynamicSymbol *items;
    uint32_t count;        // without the null symbol
    uint32_t first_hashed; // an index
    uint32_t bucket_count;
    uint32_t *bucket_ends;    // by bucket: the index after its last symbol
    uint32_t *index_of;       // by id; 0 if it is not in the table
    uint32_t *in_table_order; // places in `items`
    uint32_t names_end;       // in .dynstr
} DynamicSymbols;

DynamicSymbols *plan_dynamic_symbols(const Link *link);

// The library's symbol that an entry with is_from_library stands for.
SymbolEntry library_source(const Link *link, const DynamicSymbol *symbol);
