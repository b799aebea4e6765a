// Comparing names as people mistake them.
#pragma once

#include "base.h"

// Whether two different texts are the same but for case, or for one character added, changed or swapped with the next.
bool is_near_spelling(Str a, Str b);

// A C++ symbol's qualified name, without parameters and ABI tags: "n::f" for _ZN1n1fEi. Any other name is its own.
const char *name_without_signature(Str symbol);
