// The ELF writer's output goes back through the reader, whole and damaged.
#include "elf_reader.h"
#include "elf_writer.h"
#include "unit.h"

enum { SYMBOL_COUNT = 3, CODE_SIZE = 3, CODE_ALIGNMENT = 64 };

typedef struct {
    uint8_t *data;
    size_t size;
    uint32_t code, symtab, strtab;
} Sample;

static uint32_t add_table(ElfImage *image, const char *name, uint32_t type, uint64_t size) {
    return elf_image_add_section(image, name, (ElfSection){.type = type, .size = size, .alignment = 8});
}

// An object with `padding` empty sections, then code and its symbols. It lies at an address that is only 2-byte
// aligned, like a member of an archive.
static Sample write_sample(uint32_t padding) {
    ElfImage image = {.header = {.type = ET_REL, .machine = EM_X86_64}};
    PUSH(image.segments, (ElfSegment){.type = PT_GNU_STACK, .flags = PF_R});
    for (uint32_t i = 0; i < padding; i++)
        add_table(&image, ".bss", SHT_NOBITS, MIB);
    Sample sample = {0};
    sample.code = elf_image_add_section(
        &image, ".text", (ElfSection){.type = SHT_PROGBITS, .size = CODE_SIZE, .alignment = CODE_ALIGNMENT});
    sample.symtab = add_table(&image, ".symtab", SHT_SYMTAB, SYMBOL_COUNT * sizeof(ElfSymbol));
    sample.strtab = add_table(&image, ".strtab", SHT_STRTAB, sizeof "\0limit\0start");
    uint32_t large = add_table(&image, ".symtab_shndx", SHT_SYMTAB_SHNDX, SYMBOL_COUNT * sizeof(uint32_t));
    image.sections.items[sample.symtab].header.link = sample.strtab;
    image.sections.items[sample.symtab].header.info = 2;

    sample.size = elf_image_finish(&image, 1, elf_headers_size(1));
    sample.data = NEW_ARRAY(uint8_t, sample.size + 2) + 2;
    const ElfImageSection *sections = image.sections.items;
    memcpy(sample.data + sections[sample.code].header.offset, "abc", CODE_SIZE);
    ElfSymbolCursor cursor = {(ElfSymbol *)(sample.data + sections[sample.symtab].header.offset),
                              sample.data + sections[large].header.offset,
                              (char *)sample.data + sections[sample.strtab].header.offset, 1, 1};
    elf_put_symbol(&cursor, STR("limit"), (ElfSymbol){.section = SHN_ABS, .value = 99}, 0);
    elf_put_symbol(&cursor, STR("start"), (ElfSymbol){.info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)}, sample.code);
    elf_image_write_headers(&image, sample.data);
    return sample;
}

static ElfSection *section_of(Sample sample, uint32_t index) {
    return (ElfSection *)(sample.data + ((ElfHeader *)sample.data)->sections_offset) + index;
}

static Error read_sample(Sample sample, ElfFile *file, ElfSymbols *symbols) {
    Error error = elf_open((Bytes){sample.data, sample.size}, file);
    return error ? error : elf_read_symbols(file, elf_find_section(file, SHT_SYMTAB), symbols);
}

static Error error_of(Sample sample) {
    return read_sample(sample, &(ElfFile){0}, &(ElfSymbols){0});
}

static void assert_round_trip(uint32_t padding) {
    Sample sample = write_sample(padding);
    ElfFile file;
    ElfSymbols symbols = {0};
    assert_ok(read_sample(sample, &file, &symbols));
    assert_int_equal(file.section_count, padding + 6);
    assert_string_equal(elf_section_name(&file, sample.code), ".text");

    Bytes code;
    assert_ok(elf_section_bytes(&file, sample.code, &code));
    assert_true(code.size == CODE_SIZE && bytes_start_with(code, STR("abc")));
    assert_int_equal(file.sections[sample.code].offset % CODE_ALIGNMENT, 0);

    assert_int_equal(symbols.count, SYMBOL_COUNT);
    assert_int_equal(symbols.first_global, 2);
    assert_int_equal(elf_symbol_section(&symbols, 1), 0);
    assert_int_equal(elf_symbol_section(&symbols, 2), sample.code);
    assert_string_equal(elf_string(symbols.names, symbols.items[2].name), "start");
    assert_null(elf_string(symbols.names, symbols.names.size));

    const ElfSegment *segments;
    uint32_t count;
    assert_ok(elf_read_segments(&file, &segments, &count));
    assert_true(count == 1 && segments[0].type == PT_GNU_STACK);
}

TEST(what_is_written_reads_back) {
    assert_round_trip(0);
    assert_true(write_sample(3).size < MIB);
}

TEST(section_indexes_may_pass_16_bits) {
    for (uint32_t padding = SHN_LORESERVE - 8; padding <= SHN_LORESERVE; padding++)
        assert_round_trip(padding);
    assert_round_trip(70000);
}

TEST(every_truncation_is_an_error) {
    Sample sample = write_sample(0);
    while (--sample.size >= SELFMAG)
        assert_error(error_of(sample), "truncated");
}

TEST(corrupt_tables_are_errors) {
    Sample sample = write_sample(0);
    section_of(sample, sample.symtab)->offset = UINT64_MAX - 8;
    assert_error(error_of(sample), "past the end");

    sample = write_sample(0);
    section_of(sample, sample.symtab)->link = 1000;
    assert_error(error_of(sample), "no section 1000");

    sample = write_sample(0);
    section_of(sample, sample.symtab)->info = SYMBOL_COUNT + 1;
    assert_error(error_of(sample), "symbol table");

    sample = write_sample(0);
    section_of(sample, sample.strtab)->size--;
    assert_error(error_of(sample), "NUL");
}

TEST(a_32_bit_big_endian_file_is_converted) {
    struct {
        Elf32_Ehdr header;
        Elf32_Shdr sections[2];
    } foreign = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2MSB, EV_CURRENT},
                   .e_machine = __builtin_bswap16(EM_PPC),
                   .e_shoff = __builtin_bswap32(sizeof(Elf32_Ehdr)),
                   .e_shentsize = __builtin_bswap16(sizeof(Elf32_Shdr)),
                   .e_shnum = __builtin_bswap16(2)},
        .sections[1] = {.sh_type = __builtin_bswap32(SHT_NOBITS), .sh_size = __builtin_bswap32(0x12345)},
    };
    ElfFile file;
    assert_ok(elf_open((Bytes){(const uint8_t *)&foreign, sizeof foreign}, &file));
    assert_false(elf_is_64_little(&file));
    assert_int_equal(file.header.machine, EM_PPC);
    assert_int_equal(file.sections[elf_find_section(&file, SHT_NOBITS)].size, 0x12345);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(section_indexes_may_pass_16_bits),
        cmocka_unit_test(every_truncation_is_an_error),
        cmocka_unit_test(corrupt_tables_are_errors),
        cmocka_unit_test(a_32_bit_big_endian_file_is_converted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
