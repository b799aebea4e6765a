// The messages about symbols that are defined twice or not at all, and the warnings that inputs bring with them.
#pragma once

#include "link.h"

// clashes.c. It needs only the resolution.
void report_clashes(const Link *link);

// After the scan, which knows what live code uses: undefined symbols, .gnu.warning, an executable stack.
void report_symbol_faults(const Link *link);

// The one of those faults that -r can have: --require-defined.
void check_required_symbols(const Link *link);
