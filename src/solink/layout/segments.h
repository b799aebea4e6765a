// The order of the output sections, and the segments that load them.
//
// There are three by default: read-only, code and writable. Neighbours may share a page of the file, mapped twice, so
// no padding is needed between them. The writable one starts with what is read-only after relocation.
#pragma once

#include "layout/layout.h"

// Sets `order`, and each section's is_present, is_relro and index.
void order_outputs(const Link *link, Layout *layout);

// Gives the loaded sections their addresses and offsets, and lists the segments. Returns where they end in the file.
uint64_t place_segments(const Link *link, Layout *layout);
