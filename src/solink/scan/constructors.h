// The order of constructors and destructors, in their present form (.init_array) and their old one (.ctors).
#pragma once

#include "scan/sections.h"

// Moves a .ctors or .dtors section to the matching array. The old lists run backwards, so its entries are reversed.
void convert_legacy_constructors(const Unit *unit, InputSection *section);

enum { LOWEST_PRIORITY = 65535, NO_PRIORITY };

// Lower runs first.
uint32_t constructor_priority(const char *section_name);
