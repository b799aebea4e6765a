// GNU properties: what the output's code supports (such as control-flow protection) and what it needs of the CPU.
#pragma once

#include "link.h"

typedef struct {
    uint32_t type, bits;
} Property;

typedef struct Properties {
    VECTOR(Property) list; // by rising type

    // Some machines say such things elsewhere.
    uint32_t header_flags;
    Bytes attributes;
    bool reserves_global_pointer; // its register has another use
} Properties;

Properties *merge_properties(const Link *link);

// Adds what the notes of a little-endian ELF64 file say.
void read_property_notes(Bytes notes, Properties *properties);

uint32_t property_bits(const Properties *properties, uint32_t type);
void add_property_bits(Properties *properties, uint32_t type, uint32_t bits);
void remove_property(Properties *properties, uint32_t type);
