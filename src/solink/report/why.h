// --why: the chain of references that brought a symbol, an archive member or a library into the link.
#pragma once

#include "link.h"

// Needs only the resolution, so it also explains a link that goes on to fail.
void explain_inputs(const Link *link);

// After garbage collection: the chain of sections that keeps each symbol, or that it was dropped.
void explain_liveness(const Link *link);

// The globals that objects name, and that `text` stands for: as mangled, as in the source, or without parameters.
IdList names_meant_by(const Link *link, const char *text);
