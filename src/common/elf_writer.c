#include "elf_writer.h"

#include "parallel.h"

#define RELOCATIONS_PREFIX ".rela"

enum { SECTIONS_PER_TASK = 4096, PREFETCH_DISTANCE = 8, ROOM_FOR_TABLES = 8 };

uint32_t elf_image_add_section(ElfImage *image, const char *name, ElfSection header) {
    if (image->sections.count == 0)
        PUSH(image->sections, (ElfImageSection){.name = ""});
    PUSH(image->sections, (ElfImageSection){name, header});
    return (uint32_t)image->sections.count - 1;
}

void elf_image_reserve(ElfImage *image, uint32_t count) {
    image->sections.capacity = (size_t)count + ROOM_FOR_TABLES;
    image->sections.items = NEW_ARRAY(ElfImageSection, image->sections.capacity);
    image->sections.count = count;
    image->sections.items[0].name = "";
}

ElfSection elf_relocations_header(uint32_t target, uint64_t target_flags, uint32_t symbol_table, uint64_t count) {
    return (ElfSection){.type = SHT_RELA,
                        .flags = SHF_INFO_LINK | (target_flags & SHF_GROUP),
                        .size = count * sizeof(ElfRela),
                        .link = symbol_table,
                        .info = target,
                        .alignment = 8,
                        .entry_size = sizeof(ElfRela)};
}

uint64_t elf_headers_size(size_t segment_count) {
    return sizeof(ElfHeader) + segment_count * sizeof(ElfSegment);
}

// Leaves the size of each name where its offset is to go.
static void measure_names_task(void *context, size_t task) {
    ElfImageSection *sections = ((ElfImage *)context)->sections.items;
    Range range = task_range(task, SECTIONS_PER_TASK, ((ElfImage *)context)->sections.count);
    for (size_t i = range.begin; i < range.end; i++) {
        if (i + PREFETCH_DISTANCE < range.end)
            __builtin_prefetch(sections[i + PREFETCH_DISTANCE].name);
        if (sections[i].name)
            sections[i].header.name = (uint32_t)strlen(sections[i].name) + 1;
    }
}

// A section's name is the tail of that of its relocations.
static void add_section_names(ElfImage *image) {
    uint32_t index = elf_image_add_section(image, ".shstrtab", (ElfSection){.type = SHT_STRTAB, .alignment = 1});
    parallel_for(divide_up(image->sections.count, SECTIONS_PER_TASK), measure_names_task, image);
    uint64_t size = 0;
    FOR_EACH (section, image->sections) {
        if (!section->name)
            continue;
        if (section->relocations != 0) {
            image->sections.items[section->relocations].header.name = (uint32_t)size;
            size += strlen(RELOCATIONS_PREFIX);
        }
        uint32_t name_size = section->header.name;
        section->header.name = (uint32_t)size;
        size += name_size;
    }
    image->sections.items[index].header.size = size;
}

// The header's 16-bit fields overflow into section 0.
static void record_section_count(ElfImage *image) {
    ElfSection *null = &image->sections.items[0].header;
    uint32_t count = (uint32_t)image->sections.count, names = count - 1;
    image->header.section_count = count < SHN_LORESERVE ? (uint16_t)count : 0;
    null->size = count < SHN_LORESERVE ? 0 : count;
    image->header.section_names_index = names < SHN_LORESERVE ? (uint16_t)names : SHN_XINDEX;
    null->link = names < SHN_LORESERVE ? 0 : names;
}

uint64_t elf_image_place(ElfImage *image, uint32_t first, uint64_t offset) {
    for (size_t i = first; i < image->sections.count; i++) {
        ElfSection *section = &image->sections.items[i].header;
        section->offset = offset = align_up(offset, max_u64(section->alignment, 1));
        if (section->type != SHT_NOBITS)
            offset += section->size;
    }
    image->header.sections_offset = align_up(offset, 8);
    return image->header.sections_offset + image->sections.count * sizeof(ElfSection);
}

uint64_t elf_image_finish(ElfImage *image, uint32_t first, uint64_t offset) {
    add_section_names(image);
    record_section_count(image);
    ElfHeader *header = &image->header;
    memcpy(header->ident, ELFMAG, SELFMAG);
    header->ident[EI_CLASS] = ELFCLASS64;
    header->ident[EI_DATA] = ELFDATA2LSB;
    header->ident[EI_VERSION] = EV_CURRENT;
    header->version = EV_CURRENT;
    header->header_size = sizeof(ElfHeader);
    header->segment_count = (uint16_t)image->segments.count;
    header->segment_size = image->segments.count ? sizeof(ElfSegment) : 0;
    header->segments_offset = image->segments.count ? sizeof(ElfHeader) : 0;
    header->section_size = sizeof(ElfSection);
    return elf_image_place(image, first, offset);
}

uint64_t elf_image_tail_offset(const ElfImage *image) {
    return image->sections.items[image->sections.count - 1].header.offset;
}

typedef struct {
    const ElfImage *image;
    uint8_t *tail;
} TailWriter;

static void write_sections_task(void *context, size_t task) {
    const ElfImage *image = ((const TailWriter *)context)->image;
    char *names = (char *)((const TailWriter *)context)->tail;
    const ElfImageSection *sections = image->sections.items;
    ElfSection *headers = (ElfSection *)(names + (image->header.sections_offset - elf_image_tail_offset(image)));
    Range range = task_range(task, SECTIONS_PER_TASK, image->sections.count);
    for (size_t i = range.begin; i < range.end; i++) {
        if (i + PREFETCH_DISTANCE < range.end)
            __builtin_prefetch(sections[i + PREFETCH_DISTANCE].name);
        headers[i] = sections[i].header;
        char *name = names + sections[i].header.name;
        if (sections[i].relocations != 0)
            memcpy(name - strlen(RELOCATIONS_PREFIX), RELOCATIONS_PREFIX, strlen(RELOCATIONS_PREFIX));
        if (sections[i].name)
            strcpy(name, sections[i].name);
    }
}

void elf_image_write_tail(const ElfImage *image, uint8_t *tail) {
    parallel_for(divide_up(image->sections.count, SECTIONS_PER_TASK), write_sections_task, &(TailWriter){image, tail});
}

void elf_image_write_head(const ElfImage *image, uint8_t *head) {
    *(ElfHeader *)head = image->header;
    ElfSegment *segments = (ElfSegment *)(head + sizeof(ElfHeader));
    FOR_EACH (segment, image->segments)
        *segments++ = *segment;
}

void elf_image_write_headers(const ElfImage *image, uint8_t *file) {
    elf_image_write_head(image, file);
    elf_image_write_tail(image, file + elf_image_tail_offset(image));
}
