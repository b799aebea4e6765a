// Selection: the input sections that may reach the output, and which output section each goes into.
//
// Afterwards each one's contents and relocations lie within its file. The members of losing COMDAT groups are never
// looked at. Relocations themselves are checked where they are read.
#pragma once

#include "layout/standard_outputs.h"
#include "resolve/resolution.h"

typedef enum {
    SECTION_PLAIN,
    SECTION_MERGED, // strings or constants, of which the output keeps one copy each
    SECTION_FRAMES, // .eh_frame
    SECTION_SHRUNK, // code from which layout has cut bytes
    SECTION_THUNKS, // an island that layout has added
} SectionKind;

// One cache line. Later phases write the fields that say so, each from the one task that owns the section.
typedef struct InputSection {
    const uint8_t *data; // NULL if it is all zeros
    const ElfRela *relocations;
    uint64_t size;    // in the output: merging and frames shrink it
    uint64_t address; // written by layout; for a section that is not loaded, the offset in its output section
    union {
        const struct MergedSection *merged;
        struct FrameSection *frames;
        struct Cuts *cuts;
        const struct Island *island;
    };
    uint32_t relocation_count;
    uint32_t object;
    uint32_t index; // in the object's section table; 0 if the linker made it
    uint32_t output;
    uint32_t flags;
    uint8_t kind; // a SectionKind
    uint8_t part; // a SectionPart
    uint8_t alignment_log2;
    atomic_bool is_live; // cleared by garbage collection, whose threads may all set it again
} InputSection;

_Static_assert(sizeof(InputSection) == 64, "an input section should fill one cache line");

typedef struct {
    const char *symbol; // NULL for a warning about the object itself
    Bytes text;
} LinkWarning;

typedef VECTOR(LinkWarning) LinkWarnings;

typedef struct {
    InputSection *items; // in the order of the section table; then one for each common symbol
    uint32_t count;
    uint32_t common_count;
    uint32_t *position_of;          // by section index: its place in `items`, from 1; 0 if it is left out
    VECTOR(InputSection *) special; // those that are not SECTION_PLAIN
    uint64_t loaded_size, relocation_count;
    bool has_unloaded_group_members; // among those that are left out

    // Sections that speak to the linker instead of reaching the output.
    VECTOR(Bytes) property_notes;
    Bytes attributes;
    LinkWarnings warnings;
    bool wants_executable_stack;
} ObjectSections;

typedef struct Sections {
    ObjectSections *of;    // by object
    TextList output_names; // by output number; the order past the standard ones depends on the threads
    TextMap other_outputs; // the numbers of those, by name
    uint64_t loaded_size;
} Sections;

Sections *select_sections(const Link *link);

// The number of the output section with this name, which is not a standard one; or OUT_NONE.
uint32_t find_other_output(const Sections *sections, const char *name);

bool has_executable_stack(const Link *link);

// If the section is .gnu.warning or .gnu.warning.SYMBOL, adds its text to `warnings`.
bool read_link_warning(const Unit *unit, uint32_t index, LinkWarnings *warnings);

static inline InputSection *section_at(const ObjectSections *sections, uint32_t index) {
    uint32_t position = sections->position_of[index];
    return position ? &sections->items[position - 1] : NULL;
}

static inline bool is_live(const InputSection *section) {
    return atomic_load_explicit(&section->is_live, memory_order_relaxed);
}

static inline bool is_loaded(const InputSection *section) {
    return section->flags & SHF_ALLOC;
}

static inline bool is_live_code(const InputSection *section) {
    return (section->flags & SHF_EXECINSTR) && is_loaded(section) && is_live(section) &&
           section->kind == SECTION_PLAIN && section->data;
}

// By offset. Those at one offset keep their order.
void sort_relocations(InputSection *section);

// The place of the first of the sorted `relocations` that is not below `offset`.
size_t first_relocation_from(const ElfRela *relocations, size_t count, uint64_t offset);

const char *section_name(const Link *link, const InputSection *section);

// "file.o:(.text+0x1f)", for messages.
const char *section_location(const Link *link, const InputSection *section, uint64_t offset);
