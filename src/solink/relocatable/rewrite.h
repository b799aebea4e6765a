// Relocations that stay in the output, for -r and --emit-relocs: the same type, at the new offset, against the symbol's
// new index.
#pragma once

#include "resolve/bindings.h"

// In a table of indexes by id, 0 stands for a symbol that the output lacks. An input section's symbol has the index of
// its output section's, with this bit.
#define INDEX_OF_SECTION ((uint32_t)1 << 31)

uint32_t kept_relocation_count(const InputSection *section);

// Returns whether any names a symbol that the output lacks. In a loaded section that one gets the type 0, which does
// nothing on any machine.
bool rewrite_relocations(const Link *link, const InputSection *section, const uint32_t *indexes, ElfRela *output);

// By id: whether a relocation of a live section names the symbol.
const atomic_bool *find_relocation_targets(const Link *link);
