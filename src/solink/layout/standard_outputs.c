#include "layout/standard_outputs.h"

#include "elf_format.h"

enum { R = SHF_ALLOC, RW = SHF_ALLOC | SHF_WRITE, RX = SHF_ALLOC | SHF_EXECINSTR };

const OutputTraits standard_outputs[STANDARD_OUTPUT_COUNT] = {
    [OUT_INTERP] = {".interp", SHT_PROGBITS, R},
    [OUT_PROPERTY_NOTE] = {".note.gnu.property", SHT_NOTE, R, .alignment = 8},
    [OUT_BUILD_ID] = {".note.gnu.build-id", SHT_NOTE, R, .alignment = 4},
    [OUT_PACKAGE_NOTE] = {".note.package", SHT_NOTE, R, .alignment = 4},
    [OUT_HASH] = {".hash", SHT_HASH, R, 4, 8, OUT_DYNSYM},
    [OUT_GNU_HASH] = {".gnu.hash", SHT_GNU_HASH, R, 0, 8, OUT_DYNSYM},
    [OUT_DYNSYM] = {".dynsym", SHT_DYNSYM, R, sizeof(ElfSymbol), 8, OUT_DYNSTR},
    [OUT_DYNSTR] = {".dynstr", SHT_STRTAB, R},
    [OUT_VERSYM] = {".gnu.version", SHT_GNU_versym, R, 2, 2, OUT_DYNSYM},
    [OUT_VERDEF] = {".gnu.version_d", SHT_GNU_verdef, R, 0, 8, OUT_DYNSTR},
    [OUT_VERNEED] = {".gnu.version_r", SHT_GNU_verneed, R, 0, 8, OUT_DYNSTR},
    [OUT_RELA_DYN] = {".rela.dyn", SHT_RELA, R, sizeof(ElfRela), 8, OUT_DYNSYM},
    [OUT_RELA_PLT] = {".rela.plt", SHT_RELA, R, sizeof(ElfRela), 8, OUT_DYNSYM},
    [OUT_RELR] = {".relr.dyn", SHT_RELR, R, 8, 8},
    [OUT_RODATA] = {".rodata", SHT_PROGBITS},
    [OUT_EH_FRAME_HDR] = {".eh_frame_hdr", SHT_PROGBITS, R, .alignment = 4},
    [OUT_EH_FRAME] = {".eh_frame", SHT_PROGBITS, R, .alignment = 8},
    [OUT_EXCEPT_TABLE] = {".gcc_except_table", SHT_PROGBITS},
    [OUT_INIT] = {".init", SHT_PROGBITS},
    [OUT_PLT] = {".plt", SHT_PROGBITS, RX, .alignment = 16},
    [OUT_TEXT] = {".text", SHT_PROGBITS},
    [OUT_FINI] = {".fini", SHT_PROGBITS},
    [OUT_TDATA] = {".tdata", SHT_PROGBITS, RW},
    [OUT_TBSS] = {".tbss", SHT_NOBITS, RW},
    [OUT_PREINIT_ARRAY] = {".preinit_array", SHT_PREINIT_ARRAY, RW, 8},
    [OUT_INIT_ARRAY] = {".init_array", SHT_INIT_ARRAY, RW, 8},
    [OUT_FINI_ARRAY] = {".fini_array", SHT_FINI_ARRAY, RW, 8},
    [OUT_CTORS] = {".ctors", SHT_PROGBITS},
    [OUT_DTORS] = {".dtors", SHT_PROGBITS},
    [OUT_DATA_REL_RO] = {".data.rel.ro", SHT_PROGBITS, RW},
    [OUT_DYNAMIC] = {".dynamic", SHT_DYNAMIC, RW, sizeof(ElfDynamic), 8, OUT_DYNSTR},
    [OUT_GOT] = {".got", SHT_PROGBITS, RW, 8, 8},
    [OUT_GOT_PLT] = {".got.plt", SHT_PROGBITS, RW, 8, 8},
    [OUT_DATA] = {".data", SHT_PROGBITS},
    [OUT_SDATA] = {".sdata", SHT_PROGBITS, RW},
    [OUT_SBSS] = {".sbss", SHT_NOBITS, RW},
    [OUT_BSS] = {".bss", SHT_NOBITS, RW},
    [OUT_LBSS] = {".lbss", SHT_NOBITS, RW},
    [OUT_LRODATA] = {".lrodata", SHT_PROGBITS},
    [OUT_LDATA] = {".ldata", SHT_PROGBITS},
    [OUT_COMMENT] = {".comment", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1},
    [OUT_ATTRIBUTES] = {".riscv.attributes", SHT_RISCV_ATTRIBUTES},
    [OUT_DEBUG_ARANGES] = {".debug_aranges", SHT_PROGBITS},
    [OUT_DEBUG_INFO] = {".debug_info", SHT_PROGBITS},
    [OUT_DEBUG_ABBREV] = {".debug_abbrev", SHT_PROGBITS},
    [OUT_DEBUG_LINE] = {".debug_line", SHT_PROGBITS},
    [OUT_DEBUG_STR] = {".debug_str", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1},
    [OUT_DEBUG_LINE_STR] = {".debug_line_str", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1},
    [OUT_DEBUG_LOCLISTS] = {".debug_loclists", SHT_PROGBITS},
    [OUT_DEBUG_RNGLISTS] = {".debug_rnglists", SHT_PROGBITS},
    [OUT_SYMTAB] = {".symtab", SHT_SYMTAB, 0, sizeof(ElfSymbol), 8, OUT_STRTAB},
    [OUT_SYMTAB_SHNDX] = {".symtab_shndx", SHT_SYMTAB_SHNDX, 0, 4, 4, OUT_SYMTAB},
    [OUT_STRTAB] = {".strtab", SHT_STRTAB},
};

// Whether the name is `stem`, alone or before a full stop. Most names differ within a letter or two.
static bool is_in_family(const char *name, const char *stem) {
    while (*stem && *stem == *name) {
        stem++;
        name++;
    }
    return *stem == '\0' && (*name == '\0' || *name == '.');
}

static Destination text_destination(const char *name, const Options *options) {
    static const char stems[][16] = {[PART_UNLIKELY] = ".text.unlikely",
                                     [PART_EXIT] = ".text.exit",
                                     [PART_STARTUP] = ".text.startup",
                                     [PART_HOT] = ".text.hot",
                                     [PART_SORTED] = ".text.sorted"};
    const size_t common = strlen(".text");
    for (SectionPart part = 0; name[common] && name[common + 1] != '_' && part < PART_ORDINARY; part++)
        if (is_in_family(name + common, stems[part] + common))
            return options->layout.keep_text_prefixes && part != PART_SORTED
                       ? (Destination){OUT_NONE, PART_ORDINARY, stems[part]}
                       : (Destination){OUT_TEXT, part, NULL};
    return (Destination){OUT_TEXT, PART_ORDINARY, NULL};
}

static StandardOutput linkonce_output(const char *name) {
    static const struct {
        char stem[24];
        uint8_t output;
    } kinds[] = {
        {".gnu.linkonce.t", OUT_TEXT}, {".gnu.linkonce.r", OUT_RODATA}, {".gnu.linkonce.d.rel.ro", OUT_DATA_REL_RO},
        {".gnu.linkonce.d", OUT_DATA}, {".gnu.linkonce.b", OUT_BSS},    {".gnu.linkonce.wi", OUT_DEBUG_INFO}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (is_in_family(name, kinds[i].stem))
            return kinds[i].output;
    return OUT_NONE;
}

Destination destination_of(const char *name, const Options *options) {
    // The commonest first; and .data.rel.ro before .data.
    static const uint8_t families[] = {
        OUT_RODATA,     OUT_DATA_REL_RO, OUT_DATA,  OUT_EXCEPT_TABLE, OUT_BSS,  OUT_TDATA, OUT_TBSS,    OUT_INIT_ARRAY,
        OUT_FINI_ARRAY, OUT_CTORS,       OUT_DTORS, OUT_SDATA,        OUT_SBSS, OUT_LBSS,  OUT_LRODATA, OUT_LDATA};
    static const uint8_t single_names[] = {
        OUT_EH_FRAME,   OUT_COMMENT,   OUT_DEBUG_ARANGES,  OUT_DEBUG_INFO,     OUT_DEBUG_ABBREV,
        OUT_DEBUG_LINE, OUT_DEBUG_STR, OUT_DEBUG_LINE_STR, OUT_DEBUG_LOCLISTS, OUT_DEBUG_RNGLISTS,
        OUT_INIT,       OUT_FINI,      OUT_PREINIT_ARRAY,  OUT_INTERP,         OUT_PACKAGE_NOTE};

    if (is_in_family(name, ".text"))
        return text_destination(name, options);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (is_in_family(name, standard_outputs[families[i]].name))
            return (Destination){families[i], PART_ORDINARY, NULL};
    for (size_t i = 0; i < COUNT_OF(single_names); i++)
        if (text_equal(name, standard_outputs[single_names[i]].name))
            return (Destination){single_names[i], PART_ORDINARY, NULL};
    if (is_in_family(name, ".srodata"))
        return (Destination){OUT_SDATA, PART_ORDINARY, NULL};
    return (Destination){linkonce_output(name), PART_ORDINARY,
                         is_in_family(name, ".gnu.build.attributes") ? ".gnu.build.attributes" : name};
}
