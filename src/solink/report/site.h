// Places in objects, in the words of whoever wrote the source: the function, the file and the line.
#pragma once

#include "input/unit.h"

typedef struct {
    const Unit *unit;
    uint32_t section; // 0 if the place is not known
    uint64_t offset;
} Site;

Site definition_site(const Unit *unit, uint32_t symbol);

// The first relocation against the symbol in the unit's code or data.
Site first_use_site(const Unit *unit, uint32_t symbol);

// The index of the function or variable that covers the site, or 0.
uint32_t enclosing_symbol(Site site);

// "uses.c:2", or NULL without debug information. It is slow, so it is for the few messages that are shown in full.
const char *source_line(Site site);

// "uses.c:2 (uses.o)", or only the unit's name.
const char *source_of(Site site);

// The same, after the enclosing symbol or else the section: "area at uses.c:2 (uses.o)", "area in uses.o".
const char *describe_site(const Link *link, Site site, bool with_line);
