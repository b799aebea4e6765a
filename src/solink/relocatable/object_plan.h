// All that is decided about a relocatable output before any of it is written.
#pragma once

#include "relocatable/symbols.h"

typedef struct {
    const Link *link;
    const Combined *combined;
    const KeptSymbols *symbols;
    Bytes significant_addresses; // the contents of .llvm_addrsig; no data if there is to be none
    ElfImage image;
    uint32_t symbol_table, symbol_names;   // section indexes
    uint32_t large_indexes, address_table; // likewise, or 0
    uint64_t file_size;
} ObjectPlan;

// Given the first four fields, fills in the rest.
void plan_object_image(ObjectPlan *plan);

// Writes the file, and puts it in place unless there has been an error.
void write_object(const ObjectPlan *plan);
