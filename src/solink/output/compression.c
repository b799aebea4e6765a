// A task relocates a batch of members and compresses it while it is in the cache, so no section ever exists whole.
#include "output/compression.h"

#include "diag.h"
#include "output/packing.h"
#include "output/section_writer.h"
#include "parallel.h"

#include <stdlib.h>

#define SMALLEST_BATCH (512 * KIB)
#define LARGE_BATCH (32 * MIB) // one that gets all the threads

typedef struct {
    OutputSection *section;
    Members members;
    uint64_t begin, end; // addresses
    bool ends_section;
    Shards shards;
} Batch;

typedef struct {
    const Link *link;
    VECTOR(Batch) batches;
} Compressor;

// Empty members at the end join the last batch, which must have a byte to end the stream with.
static void cut_batches(Compressor *compressor, OutputSection *section) {
    Members all = section->members;
    uint64_t begin = section->header.address, last = begin + section->header.size;
    for (size_t first = 0, next = 0; first < all.count; first = next) {
        while (next < all.count &&
               (all.items[next]->address < begin + SMALLEST_BATCH || all.items[next]->address == last))
            next++;
        uint64_t end = next < all.count ? all.items[next]->address : last;
        PUSH(compressor->batches, (Batch){section, {all.items + first, next - first}, begin, end, end == last});
        begin = end;
    }
}

static bool is_large(const Batch *batch) {
    return batch->end - batch->begin >= LARGE_BATCH;
}

static void pack_batch(const Link *link, Batch *batch) {
    size_t size = batch->end - batch->begin;
    uint8_t *plain = scratch_alloc(size);
    write_members(link, batch->members, batch->begin, plain, 0);
    batch->shards = pack_stretch(link->options->compress_debug, (Bytes){plain, size}, batch->ends_section);
    free(plain);
}

static void pack_task(void *context, size_t index) {
    const Compressor *compressor = context;
    if (!is_large(&compressor->batches.items[index]))
        pack_batch(compressor->link, &compressor->batches.items[index]);
}

static void replace_contents(const Link *link, Layout *layout, OutputSection *section, Shards shards) {
    ElfSection *described = &layout->image.sections.items[section->index].header;
    SectionParts parts = join_shards(link->options->compress_debug, shards, described);
    section->header = *described;
    section->compressed.items = NEW_ARRAY(InputSection *, parts.count);
    uint64_t address = described->address;
    FOR_EACH (part, parts) {
        InputSection *member = section->compressed.items[section->compressed.count++] = NEW(InputSection);
        *member = (InputSection){.data = part->data, .size = part->size, .address = address};
        address += part->size;
    }
}

void compress_debug_sections(const Link *link, Layout *layout) {
    Compressor compressor = {.link = link};
    FOR_EACH (output, layout->order) {
        OutputSection *section = &layout->outputs[*output];
        if (section->is_present && is_compressible(section->name, &section->header))
            cut_batches(&compressor, section);
    }
    if (compressor.batches.count == 0)
        return;
    parallel_for(compressor.batches.count, pack_task, &compressor);
    FOR_EACH (batch, compressor.batches)
        if (is_large(batch))
            pack_batch(link, batch);
    diag_checkpoint();

    Shards shards = {0};
    FOR_EACH (batch, compressor.batches) {
        FOR_EACH (shard, batch->shards)
            PUSH(shards, *shard);
        if (batch->ends_section) {
            replace_contents(link, layout, batch->section, shards);
            shards.count = 0;
        }
    }
    const OutputSection *first = compressor.batches.items[0].section;
    layout->file_size = elf_image_place(&layout->image, first->index, first->header.offset);
    copy_file_offsets(layout);
}
