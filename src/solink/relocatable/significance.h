// .llvm_addrsig for a relocatable output: the symbols whose addresses matter, so that a later link can fold the rest.
#pragma once

#include "relocatable/symbols.h"

// No data unless every object has such a table: leaving it out is always safe.
Bytes merge_significant_addresses(const Link *link, const KeptSymbols *symbols);
