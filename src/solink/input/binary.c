#include "input/binary.h"

#include "elf_writer.h"

#include <ctype.h>

Bytes binary_as_object(const char *path, Bytes contents, const Target *target) {
    enum { DATA = 1, SYMBOLS, STRINGS, SYMBOL_COUNT = 4 };
    char *stem = arena_format("_binary_%s", path);
    for (char *c = stem; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    Str start = str_of(arena_format("%s_start", stem)), end = str_of(arena_format("%s_end", stem)),
        size = str_of(arena_format("%s_size", stem));

    ElfImage image = {.header = {.type = ET_REL, .machine = target->machine}};
    elf_image_add_section(&image, ".data",
                          (ElfSection){.type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_WRITE, .size = contents.size});
    elf_image_add_section(&image, ".symtab",
                          (ElfSection){.type = SHT_SYMTAB,
                                       .size = SYMBOL_COUNT * sizeof(ElfSymbol),
                                       .link = STRINGS,
                                       .info = 1,
                                       .alignment = 8,
                                       .entry_size = sizeof(ElfSymbol)});
    elf_image_add_section(
        &image, ".strtab",
        (ElfSection){.type = SHT_STRTAB,
                     .size = 1 + elf_string_size(start) + elf_string_size(end) + elf_string_size(size)});
    size_t file_size = elf_image_finish(&image, DATA, elf_headers_size(0));

    uint8_t *file = NEW_ARRAY(uint8_t, file_size);
    const ElfImageSection *sections = image.sections.items;
    elf_image_write_headers(&image, file);
    memcpy(file + sections[DATA].header.offset, contents.data, contents.size);
    ElfSymbolCursor cursor = {.symbols = (ElfSymbol *)(file + sections[SYMBOLS].header.offset),
                              .strings = (char *)file + sections[STRINGS].header.offset,
                              .next_symbol = 1,
                              .next_string = 1};
    const uint8_t info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE);
    elf_put_symbol(&cursor, start, (ElfSymbol){.info = info}, DATA);
    elf_put_symbol(&cursor, end, (ElfSymbol){.info = info, .value = contents.size}, DATA);
    elf_put_symbol(&cursor, size, (ElfSymbol){.info = info, .section = SHN_ABS, .value = contents.size}, 0);
    return (Bytes){file, file_size};
}
