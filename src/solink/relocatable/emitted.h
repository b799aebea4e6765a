// --emit-relocs: a linked output keeps the relocations of its inputs, for tools that rearrange or analyse it. Each
// output section with relocations gets a table that is not loaded, whose offsets are addresses.
#pragma once

#include "output/canvas.h"

typedef struct Emitted {
    const atomic_bool *is_target;  // by id; the symbol table keeps these
    bool *has_symbol;              // by output number
    uint32_t section_symbol_count; // they start the symbol table
} Emitted;

// Before the symbol table is planned.
const Emitted *plan_emitted_relocations(const Link *link);

// Adds the tables to the image, which must have all other sections.
void add_emitted_tables(Layout *layout);

// Writes the tables and the sections' symbols.
void write_emitted_relocations(Canvas *canvas);
