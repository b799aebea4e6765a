#include "output/canvas.h"

#include "parallel.h"

#include <stdlib.h>

typedef struct {
    uint64_t offset;
    uint8_t *data;
    size_t size;
} DraftRange;

struct Draft {
    const Layout *layout;
    DraftRange items[MOST_DRAFT_RANGES];
    size_t count;
};

typedef struct {
    const Canvas *canvas;
    DraftTask *task;
    void *context;
    Digest *digests; // by task; NULL if none are wanted
} Filling;

void *draft_range(Draft *draft, uint64_t offset, size_t size) {
    draft->items[draft->count] = (DraftRange){offset, scratch_alloc(size), size};
    return draft->items[draft->count++].data;
}

void *draft_part(Draft *draft, uint32_t output, uint64_t offset, size_t size) {
    return draft_range(draft, draft->layout->outputs[output].header.offset + offset, size);
}

// The offsets count too, since the zeros between ranges are not hashed.
static void hash_draft(const Options *options, const Draft *draft, Digest *digest) {
    struct {
        uint64_t offset;
        Digest digest;
    } parts[MOST_DRAFT_RANGES] = {0};
    for (size_t i = 0; i < draft->count; i++) {
        parts[i].offset = draft->items[i].offset;
        build_id_hash_piece(options, (Bytes){draft->items[i].data, draft->items[i].size}, &parts[i].digest);
    }
    build_id_hash_piece(options, (Bytes){(const uint8_t *)parts, draft->count * sizeof *parts}, digest);
}

static void fill_task(void *context, size_t index) {
    const Filling *filling = context;
    const Link *link = filling->canvas->link;
    Draft draft = {.layout = link->layout};
    filling->task(filling->context, &draft, index);
    if (filling->digests)
        hash_draft(link->options, &draft, &filling->digests[index]);
    FOR_EACH (range, draft) {
        output_file_put(filling->canvas->file, range->offset, (Bytes){range->data, range->size});
        free(range->data);
    }
}

void canvas_fill(Canvas *canvas, size_t count, DraftTask *task, void *context) {
    Filling filling = {canvas, task, context, NULL};
    if (build_id_hashes_contents(canvas->link->options))
        filling.digests = NEW_ARRAY(Digest, count);
    parallel_for(count, fill_task, &filling);
    for (size_t i = 0; filling.digests && i < count; i++)
        PUSH(canvas->digests, filling.digests[i]);
}
