// Writes the thunks that layout/thunks.h has placed.
#pragma once

#include "layout/thunks.h"
#include "output/patch.h"

// `shared` has the fields that are the same for every section.
void write_island(const Patch *shared, const Island *island, uint8_t *output);

// Replaces with a branch each instruction from `begin` to `end` that takes a detour. `output` is where `begin` went.
void write_detour_branches(const Link *link, uint64_t begin, uint64_t end, uint8_t *output);
