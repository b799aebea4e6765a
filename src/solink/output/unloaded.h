// Relocates sections that are not loaded, which is to say debug information.
#pragma once

#include "output/patch.h"

void relocate_unloaded(const Patch *shared);

// What the debug section of this name says of discarded code.
uint64_t debug_tombstone(const char *name);
