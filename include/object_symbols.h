// The global symbols of an object file, whatever its format. The readers check bounds and never exit.
#pragma once

#include "vector.h"

typedef enum {
    SYMBOL_DEFINED,
    SYMBOL_WEAK, // any definition that may be repeated
    SYMBOL_COMMON,
    SYMBOL_UNDEFINED,
    SYMBOL_WEAK_UNDEFINED,
} SymbolKind;

typedef struct {
    Str name;
    SymbolKind kind;
} ListedSymbol;

// It decides the format of a new archive. Bitcode belongs to the family of its target.
typedef enum { FAMILY_NONE, FAMILY_ELF, FAMILY_MACHO, FAMILY_COFF, FAMILY_WASM } ObjectFamily;

typedef struct {
    ObjectFamily family;       // FAMILY_NONE if the file is no object
    const char *unreadable;    // what the file is, if it may hold symbols that no reader here can list
    bool is_lto;               // the code is, or is also, in a compiler's intermediate form
    bool wants_undefined;      // set by the caller; without it, only definitions are listed
    VECTOR(ListedSymbol) list; // in the file's order
} ObjectSymbols;

// `symbols` starts zeroed, but for wants_undefined. The cause does not name the file.
Error read_object_symbols(Bytes bytes, ObjectSymbols *symbols);

bool is_bitcode(Bytes bytes);

static inline bool is_definition(SymbolKind kind) {
    return kind < SYMBOL_UNDEFINED;
}
