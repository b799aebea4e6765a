// The sections of a relocatable output. Input sections of one name are joined end to end; one that is in a group, or
// that follows another's order, stays by itself. Nothing is merged or sorted: the final link does that.
//
// Afterwards each live input section's `output` is its place in `sections`, and its `address` the offset there.
#pragma once

#include "input/object.h"
#include "scan/sections.h"

typedef struct {
    const InputSection *first;
    const char *name;
    uint64_t size;
    uint32_t type, flags, entry_size;
    uint32_t relocation_count;
    uint32_t relocation_table; // its place among the sections that have relocations
    uint32_t next_of_name;     // one with the same name but another nature, from 1
    uint8_t alignment_log2;
} CombinedSection;

// What the output needs to know of an input section.
typedef struct {
    const char *name;
    uint32_t name_number; // 0 if it stays by itself
    uint32_t type, entry_size;
    uint32_t relocation_count, first_relocation;
    uint32_t gap; // the padding before it
} Contribution;

typedef struct {
    uint32_t section;      // the SHT_GROUP in the object
    uint32_t member_count; // in the output, where tables of relocations count too
} KeptGroup;

typedef struct {
    Contribution *contributions; // like ObjectSections.items
    VECTOR(KeptGroup) groups;
    uint32_t first_group; // among those of all objects
} CombinedObject;

// A section that the linker makes.
typedef struct {
    InputSection section;
    uint32_t standard; // a StandardOutput; OUT_NONE for the note about the stack
} MadeSection;

typedef struct Combined {
    CombinedObject *of; // by object
    VECTOR(CombinedSection) sections;
    VECTOR(MadeSection *) made;
    uint32_t group_count, relocation_table_count;
} Combined;

Combined *combine_sections(const Link *link);

static inline void drop_section(InputSection *section) {
    atomic_store_explicit(&section->is_live, false, memory_order_relaxed);
}

// The section table holds the groups, which must precede their members; then the sections; then their relocations.
static inline uint32_t index_of_group(const CombinedObject *object, size_t group) {
    return 1 + object->first_group + (uint32_t)group;
}

static inline uint32_t index_of_section(const Combined *combined, size_t output) {
    return 1 + combined->group_count + (uint32_t)output;
}

static inline uint32_t index_of_relocations(const Combined *combined, uint32_t table) {
    return index_of_section(combined, combined->sections.count) + table;
}

// The indexes of a group's members in its object, each 4 bytes.
static inline Bytes kept_group_members(const Unit *unit, const KeptGroup *group) {
    return object_group_members(unit, &(ComdatGroup){.section = group->section});
}
