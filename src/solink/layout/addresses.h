// The address of every symbol, once the sections have theirs.
#pragma once

#include "layout/shrinking.h"
#include "resolve/linker_symbols.h"
#include "scan/frames.h"
#include "scan/merge.h"
#include "synthetic/slots.h"

// Fills in each Place, and the anchors of the linker's symbols.
void assign_addresses(const Link *link, Place *places, LinkerSymbols *linker_symbols);

// The part of that which -r needs too: the values of --defsym and of a script's assignments.
void evaluate_assignments(const Link *link, LinkerSymbols *symbols);

// Once no address will change: sets the entry point, and checks the assertions of scripts.
void finish_addresses(const Link *link, Layout *layout);

// The part of that which -r needs too.
void check_assertions(const Link *link);

// Where the definition itself is, even if a PLT entry stands as the symbol's address.
uint64_t definition_address(const Link *link, uint32_t id);

// Where a byte goes of a section that is merged or shrunk.
static inline uint64_t selected_address(const InputSection *section, uint64_t offset) {
    return section->kind == SECTION_MERGED ? merged_address(section->merged, offset)
                                           : section->address + shrunk_offset(section->cuts, offset);
}

static inline uint64_t address_in_section(const InputSection *section, uint64_t offset) {
    if (LIKELY(section->kind == SECTION_PLAIN))
        return section->address + offset;
    if (section->kind != SECTION_FRAMES)
        return selected_address(section, offset);
    return section->address + frame_output_offset(section->frames, offset);
}

// S + A. With the symbol of such a section, the addend chooses the byte.
static inline uint64_t symbol_value(const Link *link, uint32_t id, int64_t addend) {
    const Place *place = &link->slots->places[id];
    uint64_t value = place->address + (uint64_t)addend;
    return UNLIKELY(place->reach == REACH_MERGED) ? selected_address(link->bindings->symbols[id].section, value)
                                                  : value;
}
