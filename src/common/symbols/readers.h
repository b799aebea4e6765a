// One reader for each object format, and what they share.
#pragma once

#include "elf_reader.h"
#include "object_symbols.h"

Error read_elf_symbols(Bytes bytes, ObjectSymbols *symbols);

// Sets is_lto if the file holds GCC's intermediate code, and otherwise does nothing.
Error read_gcc_lto_symbols(const ElfFile *file, ObjectSymbols *symbols);

Error read_bitcode_symbols(Bytes bytes, ObjectSymbols *symbols);

bool is_macho(Bytes bytes);
Error read_macho_symbols(Bytes bytes, ObjectSymbols *symbols);

bool is_coff(Bytes bytes);
Error read_coff_symbols(Bytes bytes, ObjectSymbols *symbols);

bool is_wasm(Bytes bytes);
Error read_wasm_symbols(Bytes bytes, ObjectSymbols *symbols);

static inline void add_symbol(ObjectSymbols *symbols, Str name, SymbolKind kind) {
    if (is_definition(kind) || symbols->wants_undefined)
        PUSH(symbols->list, (ListedSymbol){name, kind});
}

static inline SymbolKind symbol_kind(bool is_defined, bool is_weak) {
    if (is_defined)
        return is_weak ? SYMBOL_WEAK : SYMBOL_DEFINED;
    return is_weak ? SYMBOL_WEAK_UNDEFINED : SYMBOL_UNDEFINED;
}
