// Partition refinement: the coarsest classes in which nodes that start alike stay together only if their edges lead, in
// order, to the same classes. Nodes are taken to be equal until they are shown to differ, so equal cycles are found.
#pragma once

#include "base.h"

typedef struct {
    const uint32_t *targets;
    uint32_t count;
} Edges;

// `classes` holds a number below `class_limit` for each node. Afterwards all are below class_limit + node_count; which
// nodes share one does not depend on the threads.
void refine_partition(const Edges *edges, uint32_t *classes, size_t node_count, uint32_t class_limit);
