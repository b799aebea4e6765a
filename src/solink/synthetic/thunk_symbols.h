// Local symbols for the thunks, so that debuggers, profilers and disassemblers can tell what that code is.
#pragma once

#include "layout/thunks.h"

// Nothing if options leave them out.
SymbolSpan count_thunk_symbols(const Link *link);

void write_thunk_symbols(const Link *link, ElfSymbolCursor cursor);
