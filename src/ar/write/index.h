// The symbol index, in each format.
#pragma once

#include "layout.h"

// Where the members will be. The index itself takes room before them.
typedef struct {
    const uint64_t *offsets; // of each header, from the first
    uint64_t gap;            // between the end of the index and the first header
} MemberPlaces;

// Appends the index. It has 64-bit words if the plan asks for them, or if a member is out of reach of 32.
void add_index(Layout *layout, const ArchivePlan *plan, MemberPlaces places);
