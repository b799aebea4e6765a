// -t and -y: the files that the link read, and those that name a symbol.
#pragma once

#include "link.h"

// Needs only the resolution, so it speaks even when the link goes on to fail.
void print_traces(const Link *link);
