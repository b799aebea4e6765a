// Units of intermediate code, as resolution sees them. Nothing here runs in a link that has none.
#pragma once

#include "input/inputs.h"
#include "object_symbols.h"

// For a unit with `has_ir` that joins the link. Afterwards it is a UNIT_IR with the symbols that the plugin gave; or an
// ordinary object, if it holds machine code too; or it has an error.
void lto_admit(Unit *unit, Inputs *inputs, const Options *options);

// What a unit with `has_ir` defines, read without the plugin, for one that may never join. A fault becomes its error.
ObjectSymbols lto_peek(Unit *unit);

// For a unit of intermediate code that the plugin has not taken: whether it is a fat object.
bool lto_has_machine_code(const Unit *unit);

// The one symbol in the ELF table of a GCC object that holds no machine code.
#define GCC_SLIM_MARKER "__gnu_lto_slim"
