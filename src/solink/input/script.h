// Linker scripts that name inputs and symbols. Those that describe a layout are refused.
#pragma once

#include "options/options.h"

// An assignment has a place among the inputs too, which decides what it can fetch from archives.
void add_assignment(SymbolOptions *symbols, InputSpecs *inputs, InputFlags flags, Assignment assignment);

// Appends the script's inputs, which start from `flags`, to `inputs`, and adds all else that it says to `options`.
// INCLUDE is followed. The cause starts with "PATH:LINE: ".
Error script_parse(const char *path, Bytes bytes, InputFlags flags, Options *options, InputSpecs *inputs);
