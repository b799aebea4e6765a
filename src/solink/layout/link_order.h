// SHF_LINK_ORDER: sections that describe other sections lie in the order of those, so that code can search them.
#pragma once

#include "layout/layout.h"

// Sorts such members, once sections have addresses. Returns whether any has moved.
bool follow_link_order(const Link *link, Layout *layout);
