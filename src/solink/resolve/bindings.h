// Binding: every symbol gets an id, and all that the output needs to know of it before it has an address.
//
// Ids are dense and do not depend on the threads. Each object owns a range of them: its local symbols, then the
// globals that it defines or, of those that no object defines, is the first to use. Later phases keep flat arrays by
// id, of which each object's task writes its own range; and a relocation finds any symbol, local or global, the same
// way.
#pragma once

#include "scan/sections.h"

// How the output can get at a symbol. This alone decides what a relocation against it needs.
typedef enum {
    REACH_ABSOLUTE,
    REACH_ZERO,   // undefined, and bound to 0 here and now
    REACH_LOCAL,  // defined here, and nothing can take its place
    REACH_MERGED, // the symbol of a merged section: the addend selects a piece
    REACH_LOCAL_TLS,
    REACH_IFUNC,       // local, but a resolver chooses the address at load time
    REACH_IMPORT_DATA, // the loader chooses the definition, which may be our own
    REACH_IMPORT_CODE,
    REACH_IMPORT_TLS,
    REACH_IMPORT_WEAK, // undefined in a program: a library may yet define it
    REACH_MISSING,     // undefined, and an error if it is used
    REACH_DISCARDED,
    REACH_COUNT,
} Reach;

enum {
    BINDING_EXPORTED = 1 << 0,
    BINDING_HIDDEN = 1 << 1,        // a global that the output makes local
    BINDING_EXTERNAL = 1 << 2,      // no object defines it
    BINDING_AT_ANCHOR = 1 << 3,     // the address is that of `section`, without the symbol's own value
    BINDING_NAMES_VERSION = 1 << 4, // its object spells it with a version
    BINDING_FOLDED = 1 << 5,        // `section` stands for an identical one, in which it was defined
    BINDING_OUT_OF_BOUNDS = 1 << 6, // it may lie outside every section, so symbol tables name none
};

typedef struct {
    InputSection *section; // NULL if it is absolute, external or discarded
    SymbolEntry entry;     // in the object that owns the id
    uint32_t name;         // 0 for a local symbol
    uint16_t version;      // of an export, as in .gnu.version
    uint8_t type;
    uint8_t flags;
} Binding;

typedef struct {
    uint32_t *ids;                     // by index in the object's symbol table
    uint32_t first, first_global, end; // of the ids that it owns
    IdList undefined;                  // those of them that nothing defines, and that are not weak
    bool uses_gnu_abi;                 // it defines an ifunc or a unique symbol
    uint32_t unused_label_count;
    const bool *is_unused_label; // by index of a local symbol, or NULL; these have the id 0
} ObjectBindings;

typedef struct Bindings {
    ObjectBindings *of;   // by object
    Binding *symbols;     // by id
    uint8_t *reach;       // by id
    uint32_t *id_of_name; // 0, the null symbol, if no object mentions the name
    uint32_t count;
    const struct Exports *exports;
} Bindings;

Bindings *bind_symbols(const Link *link);

static inline bool is_import(Reach reach) {
    return reach >= REACH_IMPORT_DATA && reach <= REACH_IMPORT_WEAK;
}

// 0 if no object mentions the name.
uint32_t find_symbol_id(const Link *link, const char *name);

// For messages: demangled, unless an option says not to.
const char *shown_name(const Link *link, Str name);
const char *shown_symbol(const Link *link, uint32_t id);
