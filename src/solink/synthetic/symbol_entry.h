// How a symbol appears in .symtab and .dynsym.
#pragma once

#include "scan/needs.h"

// For a symbol that no object defines. If the output has no use for it, an object's mention keeps it, unless garbage
// has been collected.
static inline bool is_still_mentioned(const Link *link, uint32_t id) {
    return (needs_of(link->needs, id) & NEEDS_MENTION) ||
           (!link->options->layout.gc_sections && link->bindings->symbols[id].entry.unit != OPTIONS_OBJECT);
}

typedef struct {
    ElfSymbol symbol; // without its name
    uint32_t section; // as elf_put_symbol takes it
} OutputSymbol;

OutputSymbol describe_symbol(const Link *link, uint32_t id);

// Starts to fetch what describe_symbol reads beyond the symbol's Binding and Place.
void prefetch_description(const Link *link, uint32_t id);
