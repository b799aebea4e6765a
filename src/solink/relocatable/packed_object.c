#include "relocatable/packed_object.h"

#include "output/packing.h"
#include "output/writer.h"
#include "parallel.h"

enum { SECTIONS_PER_TASK = 16 };

typedef struct {
    const ElfImage *plain_image;
    const uint8_t *plain;
    ElfImage image;
    SectionParts *parts; // by section index; empty if it stays plain
    uint8_t *file;
} Copier;

static void copy_task(void *context, size_t task) {
    const Copier *copier = context;
    Range sections = task_range(task, SECTIONS_PER_TASK, copier->image.sections.count);
    for (size_t i = sections.begin; i < sections.end; i++) {
        const ElfSection *header = &copier->image.sections.items[i].header;
        uint8_t *place = copier->file + header->offset;
        if (copier->parts[i].count != 0)
            FOR_EACH (part, copier->parts[i])
                place = mempcpy(place, part->data, part->size);
        else if (i != 0 && header->type != SHT_NOBITS)
            memcpy(place, copier->plain + copier->plain_image->sections.items[i].header.offset, header->size);
    }
}

static void fill(void *context, uint8_t *file) {
    Copier *copier = context;
    copier->file = file;
    parallel_for(divide_up(copier->image.sections.count, SECTIONS_PER_TASK), copy_task, copier);
    elf_image_write_headers(&copier->image, file);
}

void write_packed_object(const Options *options, const ElfImage *image, const uint8_t *plain) {
    size_t table_size = image->sections.count * sizeof(ElfImageSection);
    Copier copier = {image, plain, *image, NEW_ARRAY(SectionParts, image->sections.count), NULL};
    copier.image.sections.items = arena_copy(image->sections.items, table_size, table_size);
    for (size_t i = 1; i < image->sections.count; i++) {
        ElfSection *header = &copier.image.sections.items[i].header;
        if (!is_compressible(image->sections.items[i].name, header))
            continue;
        Shards shards = pack_stretch(options->compress_debug, (Bytes){plain + header->offset, header->size}, true);
        copier.parts[i] = join_shards(options->compress_debug, shards, header);
    }
    write_file(options->output, elf_image_place(&copier.image, 1, elf_headers_size(0)), 0666, fill, &copier);
}
