// Blind changes to an ELF file mostly hit padding or shift every offset. So most changes here keep the size, and go to
// one field of a header or a section.
#include "base.h"
#include "elf_format.h"

#include <stdlib.h>

// NOLINTNEXTLINE(readability-identifier-naming)
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
// NOLINTNEXTLINE(readability-identifier-naming)
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

enum { CHOICE_BYTES = 8, WINDOW = 24 };

typedef struct {
    uint8_t *data;
    size_t size;
} Span;

static size_t below(unsigned *seed, size_t limit) {
    return (size_t)rand_r(seed) % limit;
}

// From the start of one of the ELF files to the end of the input; empty if there is none.
static Span choose_file(Span all, unsigned *seed) {
    Span chosen = {0};
    uint8_t *end = all.data + all.size, *at = all.data;
    for (size_t seen = 1; (at = memmem(at, (size_t)(end - at), ELFMAG, SELFMAG)); at++, seen++)
        if (below(seed, seen) == 0)
            chosen = (Span){at, (size_t)(end - at)};
    return chosen;
}

static Span choose_part(Span all, unsigned *seed) {
    if (below(seed, 12) == 0)
        return (Span){all.data, min_u64(all.size, CHOICE_BYTES)};
    Span file = choose_file(all, seed);
    const ElfHeader *header = (const ElfHeader *)file.data;
    if (file.size < sizeof *header || header->section_count == 0 || below(seed, 8) == 0 ||
        !range_fits(header->sections_offset, header->section_count * sizeof(ElfSection), file.size))
        return all;
    ElfSection *sections = (ElfSection *)(file.data + header->sections_offset);
    ElfSection *section = &sections[below(seed, header->section_count)];
    bool wants_symbols = below(seed, 5) == 0;
    for (size_t i = 0; wants_symbols && i < header->section_count; i++)
        if (sections[i].type == (header->type == ET_DYN ? SHT_DYNSYM : SHT_SYMTAB))
            section = &sections[i];
    if (below(seed, 3) == 0 || section->size == 0 || !range_fits(section->offset, section->size, file.size))
        return (Span){(uint8_t *)section, sizeof *section};
    return (Span){file.data + section->offset, section->size};
}

static uint64_t telling_value(uint64_t old, unsigned bits, unsigned *seed) {
    uint64_t small = below(seed, 48), power = (uint64_t)1 << below(seed, bits);
    const uint64_t values[] = {0, small, small, -small, power, power - 1, old ^ power, old + small, old - small};
    return values[below(seed, COUNT_OF(values))];
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    if (size == 0 || below(&seed, 10) == 0)
        return LLVMFuzzerMutate(data, size, most);
    Span part = choose_part((Span){data, size}, &seed);
    size_t width = (size_t)1 << below(&seed, 4);
    if (part.size < width || below(&seed, 4) == 0) {
        size_t at = below(&seed, part.size), window = min_u64(WINDOW, part.size - at);
        LLVMFuzzerMutate(part.data + at, window, window);
        return size;
    }
    uint8_t *field = part.data + width * below(&seed, part.size / width);
    uint64_t value = 0;
    memcpy(&value, below(&seed, 5) == 0 ? part.data + width * below(&seed, part.size / width) : field, width);
    value = below(&seed, 6) == 0 ? value : telling_value(value, 8 * (unsigned)width, &seed);
    memcpy(field, &value, width);
    return size;
}
