#include "elf_reader.h"

#include "arena.h"

// Reads the fields of a foreign record in turn.
typedef struct {
    const uint8_t *next;
    bool is_big_endian;
    unsigned word_size;
} Decoder;

static Decoder decoder_at(const ElfFile *file, const uint8_t *place) {
    return (Decoder){place, file->header.ident[EI_DATA] == ELFDATA2MSB, elf_word_size(file)};
}

static uint64_t decode(Decoder *decoder, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | decoder->next[decoder->is_big_endian ? i : size - 1 - i];
    decoder->next += size;
    return value;
}

uint64_t elf_load(const ElfFile *file, const uint8_t *place, unsigned size) {
    Decoder decoder = decoder_at(file, place);
    return decode(&decoder, size);
}

#define DECODE(decoder, field) ((field) = (__typeof__(field))decode(decoder, sizeof(field)))
#define DECODE_WORD(decoder, field) ((field) = decode(decoder, (decoder)->word_size))

static void decode_header(Decoder *decoder, ElfHeader *header) {
    DECODE(decoder, header->type);
    DECODE(decoder, header->machine);
    DECODE(decoder, header->version);
    DECODE_WORD(decoder, header->entry);
    DECODE_WORD(decoder, header->segments_offset);
    DECODE_WORD(decoder, header->sections_offset);
    DECODE(decoder, header->flags);
    DECODE(decoder, header->header_size);
    DECODE(decoder, header->segment_size);
    DECODE(decoder, header->segment_count);
    DECODE(decoder, header->section_size);
    DECODE(decoder, header->section_count);
    DECODE(decoder, header->section_names_index);
}

static void decode_section(Decoder *decoder, ElfSection *section) {
    DECODE(decoder, section->name);
    DECODE(decoder, section->type);
    DECODE_WORD(decoder, section->flags);
    DECODE_WORD(decoder, section->address);
    DECODE_WORD(decoder, section->offset);
    DECODE_WORD(decoder, section->size);
    DECODE(decoder, section->link);
    DECODE(decoder, section->info);
    DECODE_WORD(decoder, section->alignment);
    DECODE_WORD(decoder, section->entry_size);
}

static void decode_symbol(Decoder *decoder, ElfSymbol *symbol) {
    DECODE(decoder, symbol->name);
    if (decoder->word_size == 4) {
        DECODE_WORD(decoder, symbol->value);
        DECODE_WORD(decoder, symbol->size);
    }
    DECODE(decoder, symbol->info);
    DECODE(decoder, symbol->other);
    DECODE(decoder, symbol->section);
    if (decoder->word_size == 8) {
        DECODE_WORD(decoder, symbol->value);
        DECODE_WORD(decoder, symbol->size);
    }
}

static void decode_segment(Decoder *decoder, ElfSegment *segment) {
    DECODE(decoder, segment->type);
    if (decoder->word_size == 8)
        DECODE(decoder, segment->flags);
    DECODE_WORD(decoder, segment->offset);
    DECODE_WORD(decoder, segment->address);
    DECODE_WORD(decoder, segment->physical_address);
    DECODE_WORD(decoder, segment->file_size);
    DECODE_WORD(decoder, segment->memory_size);
    if (decoder->word_size == 4)
        DECODE(decoder, segment->flags);
    DECODE_WORD(decoder, segment->alignment);
}

static bool is_64(const ElfFile *file) {
    return file->header.ident[EI_CLASS] == ELFCLASS64;
}

bool elf_has_magic(Bytes bytes) {
    return bytes_start_with(bytes, STR(ELFMAG));
}

static Error read_header(ElfFile *file) {
    if (!elf_has_magic(file->bytes))
        return "not an ELF file";
    if (file->bytes.size < sizeof(Elf32_Ehdr))
        return "file is truncated: the ELF header is incomplete";
    const uint8_t *ident = memcpy(file->header.ident, file->bytes.data, EI_NIDENT);
    if (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64)
        return "corrupt ELF header: unknown class";
    if (ident[EI_DATA] != ELFDATA2LSB && ident[EI_DATA] != ELFDATA2MSB)
        return "corrupt ELF header: unknown byte order";
    if (is_64(file) && file->bytes.size < sizeof(ElfHeader))
        return "file is truncated: the ELF header is incomplete";
    Decoder decoder = decoder_at(file, file->bytes.data + EI_NIDENT);
    decode_header(&decoder, &file->header);
    return NULL;
}

static Error read_section_table(ElfFile *file) {
    const Error truncated = "file is truncated: the section table ends past the end of the file";
    uint64_t offset = file->header.sections_offset, size = is_64(file) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    if (file->header.section_size != size)
        return "corrupt ELF header: wrong size of a section header";
    if (!range_fits(offset, size, file->bytes.size))
        return truncated;

    // From SHN_LORESERVE sections on, the count is the size of section 0.
    Decoder decoder = decoder_at(file, file->bytes.data + offset);
    uint64_t count = file->header.section_count;
    if (count == 0) {
        ElfSection first;
        decode_section(&(Decoder){decoder.next, decoder.is_big_endian, decoder.word_size}, &first);
        count = first.size;
    }
    if (count > UINT32_MAX || !range_fits(offset, count * size, file->bytes.size))
        return truncated;
    file->section_count = (uint32_t)count;

    if (elf_is_64_little(file)) {
        file->sections = (const ElfSection *)decoder.next;
        return NULL;
    }
    ElfSection *sections = NEW_ARRAY(ElfSection, count);
    for (uint64_t i = 0; i < count; i++)
        decode_section(&decoder, &sections[i]);
    file->sections = sections;
    return NULL;
}

Error elf_open(Bytes bytes, ElfFile *file) {
    *file = (ElfFile){.bytes = bytes, .section_names = {"", 1}};
    Error error = read_header(file);
    if (error || file->header.sections_offset == 0)
        return error;
    error = read_section_table(file);
    uint32_t names = file->header.section_names_index;
    if (error || file->section_count == 0 || names == SHN_UNDEF)
        return error;
    return elf_string_table(file, names == SHN_XINDEX ? file->sections[0].link : names, &file->section_names);
}

// Assemblers put the tables that callers ask for at the end, but linkers put them first.
uint32_t elf_find_section(const ElfFile *file, uint32_t type) {
    bool backwards = file->header.type == ET_REL;
    for (uint32_t i = 1; i < file->section_count; i++) {
        uint32_t index = backwards ? file->section_count - i : i;
        if (file->sections[index].type == type)
            return index;
    }
    return 0;
}

Error elf_section_bytes(const ElfFile *file, uint32_t index, Bytes *bytes) {
    *bytes = (Bytes){file->bytes.data, 0};
    if (index >= file->section_count)
        return arena_format("corrupt ELF file: there is no section %u", index);
    const ElfSection *section = &file->sections[index];
    if (section->type == SHT_NOBITS)
        return NULL;
    if (!range_fits(section->offset, section->size, file->bytes.size))
        return arena_format("file is truncated or corrupt: section %u ends past the end of the file", index);
    *bytes = (Bytes){file->bytes.data + section->offset, section->size};
    return NULL;
}

Error elf_string_table(const ElfFile *file, uint32_t index, Str *table) {
    Bytes bytes;
    Error error = elf_section_bytes(file, index, &bytes);
    if (error)
        return error;
    if (bytes.size != 0 && bytes.data[bytes.size - 1] != '\0')
        return arena_format("corrupt ELF file: the string table in section %u does not end in a NUL", index);
    *table = bytes.size ? (Str){(const char *)bytes.data, bytes.size} : (Str){"", 1};
    return NULL;
}

static Error read_large_sections(const ElfFile *file, ElfSymbols *symbols) {
    uint32_t index = file->section_count >= SHN_LORESERVE ? elf_find_section(file, SHT_SYMTAB_SHNDX) : 0;
    if (index == 0)
        return NULL;
    Bytes bytes;
    Error error = elf_section_bytes(file, index, &bytes);
    if (error)
        return error;
    if (bytes.size / 4 < symbols->count)
        return "corrupt ELF file: the table of large section indexes is too short";
    symbols->large_sections = bytes.data;
    if (file->header.ident[EI_DATA] == ELFDATA2MSB) {
        uint32_t *words = NEW_ARRAY(uint32_t, symbols->count);
        Decoder decoder = decoder_at(file, bytes.data);
        for (uint32_t i = 0; i < symbols->count; i++)
            DECODE(&decoder, words[i]);
        symbols->large_sections = (const uint8_t *)words;
    }
    return NULL;
}

Error elf_read_symbols(const ElfFile *file, uint32_t index, ElfSymbols *symbols) {
    *symbols = (ElfSymbols){.names = {"", 1}};
    if (index == 0)
        return NULL;
    Bytes bytes;
    Error error = elf_section_bytes(file, index, &bytes);
    if (error)
        return error;
    const ElfSection *section = &file->sections[index];
    size_t size = is_64(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym), count = bytes.size / size;
    if (bytes.size % size != 0 || count > UINT32_MAX || section->info > count)
        return "corrupt ELF file: the size of the symbol table is wrong";
    symbols->count = (uint32_t)count;
    symbols->first_global = section->info;
    symbols->items = (const ElfSymbol *)bytes.data;
    if (!elf_is_64_little(file)) {
        ElfSymbol *items = NEW_ARRAY(ElfSymbol, count);
        Decoder decoder = decoder_at(file, bytes.data);
        for (size_t i = 0; i < count; i++)
            decode_symbol(&decoder, &items[i]);
        symbols->items = items;
    }
    error = elf_string_table(file, section->link, &symbols->names);
    return error || section->type != SHT_SYMTAB ? error : read_large_sections(file, symbols);
}

Error elf_read_segments(const ElfFile *file, const ElfSegment **segments, uint32_t *count) {
    const ElfHeader *header = &file->header;
    *count = 0;
    *segments = NULL;
    if (header->segment_count == 0)
        return NULL;
    size_t size = is_64(file) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    if (header->segment_size != size ||
        !range_fits(header->segments_offset, header->segment_count * size, file->bytes.size))
        return "file is truncated or corrupt: the program headers end past the end of the file";
    ElfSegment *decoded = NEW_ARRAY(ElfSegment, header->segment_count);
    Decoder decoder = decoder_at(file, file->bytes.data + header->segments_offset);
    for (size_t i = 0; i < header->segment_count; i++)
        decode_segment(&decoder, &decoded[i]);
    *segments = decoded;
    *count = header->segment_count;
    return NULL;
}
