// --gc-sections: only the loaded sections that something reaches stay live.
#pragma once

#include "link.h"

// Clears InputSection.is_live of the others.
void collect_garbage(const Link *link);
