// The messages for undefined symbols.
#pragma once

#include "link.h"

// Those that live code uses.
void report_undefined_in_objects(const Link *link);

// Those that the output's libraries need, and that nothing will give them at load time.
void report_undefined_in_libraries(const Link *link);
