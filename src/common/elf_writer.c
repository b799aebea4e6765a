#include "elf_writer.h"

uint32_t elf_image_add_section(ElfImage *image, const char *name, ElfSection header) {
    if (image->sections.count == 0)
        PUSH(image->sections, (ElfImageSection){.name = ""});
    PUSH(image->sections, (ElfImageSection){name, header});
    return (uint32_t)image->sections.count - 1;
}

uint64_t elf_headers_size(size_t segment_count) {
    return sizeof(ElfHeader) + segment_count * sizeof(ElfSegment);
}

static void add_section_names(ElfImage *image) {
    uint32_t index = elf_image_add_section(image, ".shstrtab", (ElfSection){.type = SHT_STRTAB, .alignment = 1});
    uint64_t size = 0;
    FOR_EACH (section, image->sections) {
        section->header.name = (uint32_t)size;
        size += strlen(section->name) + 1;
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

void elf_image_write_headers(const ElfImage *image, uint8_t *file) {
    *(ElfHeader *)file = image->header;
    ElfSegment *segments = (ElfSegment *)(file + sizeof(ElfHeader));
    FOR_EACH (segment, image->segments)
        *segments++ = *segment;

    ElfSection *headers = (ElfSection *)(file + image->header.sections_offset);
    uint8_t *names = file + image->sections.items[image->sections.count - 1].header.offset;
    FOR_EACH (section, image->sections) {
        *headers++ = section->header;
        memcpy(names + section->header.name, section->name, strlen(section->name) + 1);
    }
}
