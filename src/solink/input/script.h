// Linker scripts that name inputs and symbols. Those that describe a layout are refused.
#pragma once

#include "options/options.h"

// Appends the script's inputs, which start from `flags`, to `inputs`, and adds all else that it says to `options`.
// INCLUDE is followed. The cause starts with "PATH:LINE: ".
Error script_parse(const char *path, Bytes bytes, InputFlags flags, Options *options, InputSpecs *inputs);
