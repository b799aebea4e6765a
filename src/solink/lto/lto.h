// Link-time optimisation. The first resolution has handed the intermediate code that joined the link to the compiler's
// plugin (claims.h). This has the plugin compile it, and resolves again with the result in its place.
//
// Afterwards no unit of the link is a UNIT_IR.
#pragma once

#include "resolve/resolution.h"

// Whether any input has gone to the plugin.
bool lto_is_pending(void);

Resolution *lto_compile(const Link *link, Inputs *inputs, Options *options);
