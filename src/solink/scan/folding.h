// Identical code folding: of sections that would behave alike, the output keeps the first.
//
// Two are alike if they have the same bytes, the same unwinding records, and relocations that reach the same or alike
// things. Everything is compared in full; no hash is trusted. Afterwards the others are not live, and their symbols lie
// in the one that is kept, with BINDING_FOLDED.
#pragma once

#include "resolve/bindings.h"

// After merging, and before the frames are trimmed.
void fold_sections(const Link *link, Bindings *bindings);
