// How a symbol appears in .symtab and .dynsym.
#pragma once

#include "elf_format.h"
#include "link.h"

typedef struct {
    ElfSymbol symbol; // without its name
    uint32_t section; // as elf_put_symbol takes it
} OutputSymbol;

OutputSymbol describe_symbol(const Link *link, uint32_t id);

// Starts to fetch what describe_symbol reads beyond the symbol's Binding and Place.
void prefetch_description(const Link *link, uint32_t id);
