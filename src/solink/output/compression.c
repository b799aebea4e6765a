#include "output/compression.h"

#include "diag.h"
#include "output/packing.h"
#include "output/section_writer.h"
#include "parallel.h"

enum { BATCH_SIZE = 1 << 20 };

// Members that one task relocates.
typedef struct {
    Members members;
    uint8_t *plain;
} Batch;

typedef struct {
    const Link *link;
    VECTOR(Batch) batches;
} Relocator;

// Returns where the section's plain contents will be.
static uint8_t *cut_batches(Relocator *relocator, const OutputSection *section) {
    uint8_t *plain = NEW_ARRAY(uint8_t, section->header.size);
    Members all = section->members;
    for (size_t first = 0, next = 0; first < all.count; first = next) {
        while (next < all.count && all.items[next]->address - all.items[first]->address < BATCH_SIZE)
            next++;
        PUSH(relocator->batches,
             (Batch){{all.items + first, next - first}, plain + (all.items[first]->address - section->header.address)});
    }
    return plain;
}

static void relocate_task(void *context, size_t index) {
    const Relocator *relocator = context;
    const Batch *batch = &relocator->batches.items[index];
    const InputSection *last = batch->members.items[batch->members.count - 1];
    write_members(relocator->link, batch->members, batch->plain, 0, last->address + last->size);
}

static Members members_of(const Packing *packing) {
    Members members = {NEW_ARRAY(InputSection *, packing->parts.count), 0};
    uint64_t address = packing->header.address;
    FOR_EACH (part, packing->parts) {
        InputSection *member = members.items[members.count++] = NEW(InputSection);
        *member = (InputSection){.data = part->data, .size = part->size, .address = address};
        address += part->size;
    }
    return members;
}

void compress_debug_sections(const Link *link, Layout *layout) {
    Relocator relocator = {.link = link};
    Packings packings = {0};
    FOR_EACH (output, layout->order) {
        const OutputSection *section = &layout->outputs[*output];
        if (section->is_present && is_compressible(section->name, &section->header))
            PUSH(packings, (Packing){*output, section->header, cut_batches(&relocator, section)});
    }
    parallel_for(relocator.batches.count, relocate_task, &relocator);
    diag_checkpoint();
    pack_sections(link->options->compress_debug, &packings);
    if (packings.count == 0)
        return;

    FOR_EACH (packing, packings) {
        OutputSection *section = &layout->outputs[packing->number];
        ElfSection *described = &layout->image.sections.items[section->index].header;
        section->compressed = members_of(packing);
        packing->header.name = described->name;
        *described = section->header = packing->header;
    }
    const OutputSection *first = &layout->outputs[packings.items[0].number];
    layout->file_size = elf_image_place(&layout->image, first->index, first->header.offset);
    copy_file_offsets(layout);
}
