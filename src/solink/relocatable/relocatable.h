// -r: one object out of many, for a later link. It shares the phases up to liveness with every other link.
#pragma once

#include "resolve/linker_symbols.h"

// The link's sections, bindings, frames and properties are final. It writes the output and the reports.
void link_relocatable(const Link *link, LinkerSymbols *linker_symbols);
