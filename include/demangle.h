#pragma once

#include "base.h"

// The C++ name that `name` stands for, in the arena; NULL if it is not mangled. Any thread may call it.
const char *demangle(Str name);
