// Paths in a rule for Make. Ninja reads a part of that syntax: where no spelling suits both, Make gets its way, and
// Ninja sees a file that does not exist, and so links again.
#pragma once

#include "base.h"

typedef enum { AS_TARGET, AS_PREREQUISITE } RuleSide;

// The path must hold no line break, nor end in a backslash.
const char *make_word(const char *path, RuleSide side);

// What must stand before the word if it is the first prerequisite.
const char *make_opening(const char *word);
