// Shell wildcards: "*", "?", "[a-z]", "[!a-z]" and backslash escapes. Unlike fnmatch, these work on text that does not
// end in a NUL, byte by byte in any locale.
#pragma once

#include "base.h"

bool wildcard_matches(Str pattern, Str text);

// The longest part of `pattern` that every match holds as it stands; the first, if several are as long.
Str wildcard_longest_literal(Str pattern);
