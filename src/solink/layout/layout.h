// Layout: the output sections, their members in order, and the segments that load them.
//
// Afterwards every live input section has its address, and `image` describes the file.
#pragma once

#include "elf_writer.h"
#include "scan/sections.h"

typedef struct {
    InputSection **items;
    size_t count;
} Members;

typedef struct {
    const char *name;
    ElfSection header;
    Members members;
    const InputSection *first_input; // NULL if there is none; unlike the first member, never an island of thunks
    Members compressed;              // if there are any, the file holds these instead
    uint64_t generated_size;         // of what the linker itself puts first
    bool is_present;                 // an absent one still has an address, for the symbols that mark its bounds
    bool is_relro;                   // read-only once the loader has relocated it
    uint32_t index;                  // in the section table; of an absent one, that of a neighbour
} OutputSection;

typedef struct Layout {
    OutputSection *outputs; // by output number
    uint32_t output_count;
    IdList order; // of all of them, as in the file
    bool has_addresses;
    bool is_shrunk;
    bool has_sought_far_branches;
    struct Thunks *thunks; // NULL if there are none

    ElfImage image;
    uint64_t file_size;
    uint64_t image_base;
    ElfSegment tls; // zeroed if there is none
    uint64_t thread_pointer, global_pointer;
} Layout;

// The output sections and their members, in order, but without sizes.
Layout *gather_outputs(const Link *link);

// Sizes, addresses and segments. `link->layout` must be `layout`, since generated sections depend on each other.
// It can be repeated when members have changed.
void assign_layout(const Link *link, Layout *layout);

// The fields of the file header that the ELF writer does not set, but for the entry point.
ElfHeader describe_header(const Link *link);

// Brings the output sections up to date with the places that `image` gives them.
void copy_file_offsets(Layout *layout);

static inline uint64_t output_address(const Link *link, uint32_t output) {
    return link->layout->outputs[output].header.address;
}
