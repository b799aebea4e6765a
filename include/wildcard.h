// Shell wildcards: "*", "?", "[a-z]", "[!a-z]" and backslash escapes. Unlike fnmatch, these work on text that does not
// end in a NUL, byte by byte in any locale.
#pragma once

#include "base.h"

bool wildcard_matches(Str pattern, Str text);

// The next part of `pattern`, from `*at` on, that every match holds as it stands; empty if there is none.
Str wildcard_next_literal(Str pattern, size_t *at);
