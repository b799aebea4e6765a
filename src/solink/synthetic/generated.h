// The sections that the linker makes. Each file of this folder describes its own with a Generator.
//
// What is generated starts its output section; input sections of the same name follow.
#pragma once

#include "link.h"

typedef struct {
    // 0 leaves the section out. Layout asks once the members of every output section are known, and again each time
    // that it has given out addresses, until no size grows.
    uint64_t (*size)(const Link *link);
    // `contents` is the section's place in the file. The tasks of all sections run side by side.
    // NULL if another generator fills it.
    void (*write)(const Link *link, uint8_t *contents, size_t task);
    size_t (*task_count)(const Link *link); // NULL for one
    uint32_t (*info)(const Link *link);     // for the section header; may be NULL
} Generator;

// NULL if the linker generates nothing in this output section.
const Generator *generator_of(uint32_t output);

// The place in the file of another section, for a generator that fills two at once.
uint8_t *sibling_contents(const Link *link, uint8_t *contents, uint32_t own_output, uint32_t other_output);
