// Tells the compiler what became of each symbol of the intermediate code. It may drop, or make local, a definition that
// nothing outside that code can see.
#pragma once

#include "resolve/resolution.h"

// Sets the `resolution` of every claimed symbol. Returns a unit that keeps the visibility that the intermediate code,
// or --exclude-libs, gave to definitions: the compiled objects need not repeat it.
Unit *judge_claims(const Link *link, InternTable *names);
