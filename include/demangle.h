#pragma once

#include "base.h"

// The C++ name that `name` stands for, in the arena; NULL if it is not mangled. Any thread may call it.
const char *demangle(Str name);

// The same, for a caller that looks at many names and keeps none: it frees the result.
char *demangle_to_heap(Str name);
