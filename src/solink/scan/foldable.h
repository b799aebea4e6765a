// Which sections --icf may fold: code, exception tables and constants, unless the program can tell the copies apart.
//
// Under --icf=all the addresses of functions do not count. Otherwise an address counts if it is exported, or if an
// object says so in its .llvm_addrsig. An object without that table gives weight to every address that it uses for
// anything but a call, and to those of its own data and static functions, whose uses may have left no relocation.
#pragma once

#include "resolve/bindings.h"

typedef struct {
    atomic_bool **of; // by object, then by place among its sections
    size_t most;      // no more than this many are set
} Foldable;

Foldable find_foldable(const Link *link);

// False unless the object has a .llvm_addrsig that can be trusted. It lists symbol indexes in ULEB128.
bool read_significance_table(const Unit *unit, Bytes *table);

static inline size_t place_in_object(const Link *link, const InputSection *section) {
    return (size_t)(section - link->sections->of[section->object].items);
}
