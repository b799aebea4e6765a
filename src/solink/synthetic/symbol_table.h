// .symtab and .strtab: the thunks' symbols, each object's local symbols, then each object's globals.
#pragma once

#include "output/canvas.h"
#include "resolve/bindings.h"
#include "synthetic/symbol_span.h"

typedef struct SymbolTable {
    SymbolSpan *locals, *globals; // by object, and one more for the end
    uint32_t *name_sizes;         // by id: one more than the length of the name; 0 if the symbol is left out
    uint32_t first_global;
    SymbolSpan end; // no symbols if the output is stripped
} SymbolTable;

SymbolTable *plan_symbol_table(const Link *link);

// Turns each object's counts into its starts. The symbols before index `first` are the caller's, and have no names.
void place_symbol_spans(SymbolTable *table, size_t object_count, uint32_t first);

// The table is planned before layout adds thunks. This moves one of its starts past their symbols.
SymbolSpan past_thunk_symbols(const Link *link, SymbolSpan start);

// For the symbols from `start` up to `end`.
ElfSymbolCursor draft_symbols(const Link *link, Draft *draft, SymbolSpan start, SymbolSpan end);

// Whether -x or -X drop a local symbol that no relocation of the output names.
static inline bool is_discardable(Discard discard, const char *name) {
    return discard == DISCARD_ALL || (discard == DISCARD_TEMPORARY && name[0] == '.' && name[1] == 'L');
}

static inline bool is_listed_as_local(const Binding *binding) {
    return binding->name == 0 || (binding->flags & BINDING_HIDDEN);
}
