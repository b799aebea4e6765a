// The two steps of unit.h, for shared libraries, and what the link asks of their symbols.
#pragma once

#include "input/unit.h"

Error library_parse(Unit *unit);
Error library_intern(Unit *unit, InternTable *names);

// The index of a symbol's version, without the hidden bit.
uint16_t library_version_index(const Unit *unit, uint32_t symbol);

// The name of a defined symbol's version, or NULL if it has none.
const char *library_version_name(const Unit *unit, uint32_t symbol);
