// The sections that the linker makes. Each file of this folder describes its own with a Generator.
//
// What is generated starts its output section; input sections of the same name follow.
#pragma once

#include "output/canvas.h"

typedef struct {
    // 0 leaves the section out. Layout asks once the members of every output section are known, and again each time
    // that it has given out addresses, until no size grows.
    uint64_t (*size)(const Link *link);
    // Fills the whole section, in one task. The tasks of all sections run side by side.
    void (*write)(const Link *link, uint8_t *contents);
    // Or else fills what it asks of the draft. A section with neither is filled by another's generator.
    void (*write_part)(const Link *link, Draft *draft, size_t part);
    size_t (*part_count)(const Link *link); // NULL for one
    uint32_t (*info)(const Link *link);     // for the section header; may be NULL
} Generator;

// NULL if the linker generates nothing in this output section.
const Generator *generator_of(uint32_t output);
