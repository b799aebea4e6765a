// --symbol-ordering-file: in each output section, the sections that define the listed symbols come first, in the order
// of the list. Local symbols count too.
#pragma once

#include "layout/layout.h"

void order_by_symbols(const Link *link, Layout *layout);
