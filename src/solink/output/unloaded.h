// Relocates sections that are not loaded, which is to say debug information.
#pragma once

#include "output/patch.h"

void relocate_unloaded(const Patch *patch);
