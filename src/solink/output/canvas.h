// The output as tasks see it. A task asks for ranges of the file and fills them in scratch memory. When it ends they
// are hashed for the build id and written out, while they are still in the cache.
#pragma once

#include "layout/layout.h"
#include "output/build_id.h"
#include "output_file.h"

typedef struct {
    const Link *link;
    OutputFile *file;
    VECTOR(Digest) digests; // of the tasks so far, in an order that does not depend on the threads
} Canvas;

// The ranges of one task.
typedef struct Draft Draft;

typedef void DraftTask(void *context, Draft *draft, size_t index);

// A parallel loop. No two ranges may overlap, and what none covers is zeros.
void canvas_fill(Canvas *canvas, size_t count, DraftTask *task, void *context);

enum { MOST_DRAFT_RANGES = 6 };

// Zeroed memory for `size` bytes of the file.
void *draft_range(Draft *draft, uint64_t offset, size_t size);

// Likewise, with an offset in an output section.
void *draft_part(Draft *draft, uint32_t output, uint64_t offset, size_t size);
