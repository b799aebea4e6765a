// Where code can shrink, the assembler leaves every label that debug information uses as a symbol. Once that is
// stripped, or a group is discarded, nine in ten of an object's symbols may serve nothing. Those get no id, and cost
// nothing more.
#pragma once

#include "resolve/bindings.h"

// For each object that has many, sets the two fields of its ObjectBindings that tell of them.
void find_unused_labels(const Link *link, Bindings *bindings);
