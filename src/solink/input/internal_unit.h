// Units that the linker makes up, so that its own symbols take part in resolution like any others.
#pragma once

#include "input/unit.h"

typedef struct {
    VECTOR(ElfSymbol) symbols;
    VECTOR(Mention) mentions;
    VECTOR(char) names;
} SymbolListBuilder;

// Appends a global symbol, and returns its index. A definition is absolute and zero until an address is given to it.
uint32_t symbol_list_add(SymbolListBuilder *list, InternTable *names, const char *name, Role role, unsigned visibility);

// Makes the list the unit's symbol table.
void symbol_list_finish(const SymbolListBuilder *list, Unit *unit);

// `description` stands for its path in messages.
Unit *internal_unit_new(const char *description);
