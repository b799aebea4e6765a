// The members of an output section are in the order of the inputs, unless a rule or an option says otherwise.
#pragma once

#include "layout/layout.h"

void order_members(const Link *link, Layout *layout);
