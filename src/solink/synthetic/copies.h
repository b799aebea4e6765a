// Copy relocations. Code that is not position-independent takes a variable's address to be in the program, so the
// program makes room for the library's variable, and the loader copies its value there.
#pragma once

#include "scan/needs.h"

// A name that the library has for a copied variable. The program must export each, or the library would go on using
// its own variable under that name.
typedef struct {
    uint32_t id;        // of the copy
    SymbolEntry source; // in the library
} CopyAlias;

typedef struct Copies {
    VECTOR(InputSection *) sections;
    DynamicSites sites;
    VECTOR(CopyAlias) aliases; // those that no object mentions
} Copies;

// Gives each copied symbol, and each other name of it, its section in `bindings`.
Copies *plan_copies(const Link *link, Bindings *bindings);
