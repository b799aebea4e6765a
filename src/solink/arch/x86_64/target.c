#include "arch/x86_64/x86_64.h"

#include "diag.h"
#include "synthetic/properties.h"

#define SHF_X86_64_LARGE 0x10000000
#define SHN_X86_64_LCOMMON 0xff02

#define CODE(name, use, size) [R_X86_64_##name] = {"R_X86_64_" #name, use, size, false, false}
#define DATA(name, use, size) [R_X86_64_##name] = {"R_X86_64_" #name, use, size, true, false}
#define TLS_CALL(name, use) [R_X86_64_##name] = {"R_X86_64_" #name, use, 4, false, true}

static const RelocationType relocation_types[] = {
    CODE(NONE, USE_NOTHING, 0),
    DATA(64, USE_WORD, 8),
    DATA(32, USE_ABSOLUTE, 4),
    DATA(32S, USE_ABSOLUTE, 4),
    DATA(16, USE_ABSOLUTE, 2),
    DATA(8, USE_ABSOLUTE, 1),
    DATA(PC64, USE_RELATIVE, 8),
    DATA(PC32, USE_RELATIVE, 4),
    DATA(PC16, USE_RELATIVE, 2),
    DATA(PC8, USE_RELATIVE, 1),
    DATA(SIZE32, USE_NOTHING, 4),
    DATA(SIZE64, USE_NOTHING, 8),
    CODE(PLT32, USE_CALL, 4),
    CODE(PLTOFF64, USE_CALL, 8),
    CODE(GOT32, USE_GOT, 4),
    CODE(GOT64, USE_GOT, 8),
    CODE(GOTPLT64, USE_GOT, 8),
    CODE(GOTPCREL, USE_GOT_RELAXABLE, 4),
    CODE(GOTPCREL64, USE_GOT, 8),
    CODE(GOTPCRELX, USE_GOT_RELAXABLE, 4),
    CODE(REX_GOTPCRELX, USE_GOT_RELAXABLE, 4),
    CODE(CODE_4_GOTPCRELX, USE_GOT_RELAXABLE, 4),
    CODE(CODE_5_GOTPCRELX, USE_GOT, 4),
    CODE(CODE_6_GOTPCRELX, USE_GOT, 4),
    CODE(GOTOFF64, USE_RELATIVE, 8),
    CODE(GOTPC32, USE_GOT_BASE, 4),
    CODE(GOTPC64, USE_GOT_BASE, 8),
    TLS_CALL(TLSGD, USE_TLS_GENERAL),
    TLS_CALL(TLSLD, USE_TLS_MODULE),
    DATA(DTPOFF32, USE_TLS_MODULE_OFFSET, 4),
    DATA(DTPOFF64, USE_TLS_MODULE_OFFSET, 8),
    CODE(GOTTPOFF, USE_TLS_INITIAL, 4),
    CODE(CODE_4_GOTTPOFF, USE_TLS_INITIAL, 4),
    CODE(CODE_5_GOTTPOFF, USE_TLS_INITIAL, 4),
    CODE(CODE_6_GOTTPOFF, USE_TLS_INITIAL, 4),
    CODE(TPOFF32, USE_TLS_LOCAL, 4),
    CODE(TPOFF64, USE_TLS_LOCAL, 8),
    CODE(GOTPC32_TLSDESC, USE_TLS_DESCRIPTOR, 4),
    CODE(CODE_4_GOTPC32_TLSDESC, USE_TLS_DESCRIPTOR, 4),
    CODE(TLSDESC_CALL, USE_NOTHING, 2),
};

// The block ends at the thread pointer.
static uint64_t thread_pointer(const ElfSegment *tls) {
    return align_up(tls->address + tls->memory_size, max_u64(tls->alignment, 1));
}

static void finish_properties(const Link *link, Properties *properties) {
    const MachineOptions *machine = &link->options->machine;
    if (machine->ibt)
        add_property_bits(properties, GNU_PROPERTY_X86_FEATURE_1_AND, GNU_PROPERTY_X86_FEATURE_1_IBT);
    if (machine->shadow_stack)
        add_property_bits(properties, GNU_PROPERTY_X86_FEATURE_1_AND, GNU_PROPERTY_X86_FEATURE_1_SHSTK);
    if (machine->x86_isa_level != 0)
        add_property_bits(properties, GNU_PROPERTY_X86_ISA_1_NEEDED, 1U << (machine->x86_isa_level - 1));
}

static void check_features(const Options *options, const Unit *object, uint32_t features) {
    ReportLevel level = options->machine.cet_report;
    bool has_ibt = features & GNU_PROPERTY_X86_FEATURE_1_IBT;
    bool has_shadow_stack = features & GNU_PROPERTY_X86_FEATURE_1_SHSTK;
    if (level == REPORT_NONE || (has_ibt && has_shadow_stack))
        return;
    const char *missing = has_ibt ? "SHSTK property" : has_shadow_stack ? "IBT property" : "IBT and SHSTK properties";
    (level == REPORT_ERROR ? diag_error : diag_warning)("%s: missing %s", unit_name(object), missing);
}

// Under indirect branch tracking, each place that an indirect jump reaches must be an endbr64.
static bool tracks_branches(const Link *link) {
    return link->options->machine.ibt_plt ||
           (property_bits(link->properties, GNU_PROPERTY_X86_FEATURE_1_AND) & GNU_PROPERTY_X86_FEATURE_1_IBT);
}

static PltShape plt_shape(const Link *link) {
    return (PltShape){16, tracks_branches(link) ? 32 : 16};
}

// Writes an instruction that ends in a 32-bit distance to `destination`, and returns the offset of the next.
static size_t put_relative(const PltEntry *entry, size_t offset, Str opcode, uint64_t destination) {
    size_t end = offset + opcode.size + 4;
    uint64_t distance = destination - (entry->address + end);
    if (!fits_signed(distance, 32))
        diag_fatal("the PLT lies more than 2 GiB from .got.plt, which is out of range");
    memcpy(entry->code + offset, opcode.data, opcode.size);
    store32(entry->code + end - 4, distance);
    return end;
}

static void write_plt_header(const Link *link, const PltEntry *header) {
    (void)link;
    size_t at = put_relative(header, 0, STR("\xff\x35"), header->slot_address + 8); // push the module
    at = put_relative(header, at, STR("\xff\x25"), header->slot_address + 16);      // jmp to the loader
    store32(header->code + at, 0x00401f0f);                                         // nop
}

static uint64_t write_plt_entry(const Link *link, const PltEntry *entry) {
    const uint32_t endbr64 = 0xfa1e0ff3;
    size_t size = link->slots->plt_shape.entry_size, landing = size == 32 ? sizeof endbr64 : 0;
    memset(entry->code, 0xcc, size);
    memcpy(entry->code, &endbr64, landing);
    size_t lazy = put_relative(entry, landing, STR("\xff\x25"), entry->slot_address); // jmp *slot
    memcpy(entry->code + lazy, &endbr64, landing);
    entry->code[lazy + landing] = 0x68; // push $index
    store32(entry->code + lazy + landing + 1, entry->index);
    put_relative(entry, lazy + landing + 5, STR("\xe9"), entry->header_address); // jmp header
    return entry->address + lazy;
}

const Target x86_64_target = {
    .name = "x86-64",
    .emulations = {"elf_x86_64"},
    .format = "elf64-x86-64",
    .triplet = "x86_64-linux-gnu",
    .interpreter = "/lib64/ld-linux-x86-64.so.2",
    .machine = EM_X86_64,
    .max_page_size = 4 * KIB,
    .common_page_size = 4 * KIB,
    .image_base = 4 * MIB,
    .code_fill = 0x90909090, // nop
    .relocation_types = relocation_types,
    .relocation_type_count = COUNT_OF(relocation_types),
    .dynamic_types = {[DYNAMIC_RELATIVE] = R_X86_64_RELATIVE,
                      [DYNAMIC_WORD] = R_X86_64_64,
                      [DYNAMIC_GOT] = R_X86_64_GLOB_DAT,
                      [DYNAMIC_COPY] = R_X86_64_COPY,
                      [DYNAMIC_TLS_MODULE] = R_X86_64_DTPMOD64,
                      [DYNAMIC_TLS_MODULE_OFFSET] = R_X86_64_DTPOFF64,
                      [DYNAMIC_TLS_THREAD_OFFSET] = R_X86_64_TPOFF64,
                      [DYNAMIC_TLS_DESCRIPTOR] = R_X86_64_TLSDESC,
                      [DYNAMIC_JUMP_SLOT] = R_X86_64_JUMP_SLOT,
                      [DYNAMIC_IFUNC] = R_X86_64_IRELATIVE},
    .got_plt_reserved = 3,
    .got_base_is_got_plt = true,
    .large_section_flag = SHF_X86_64_LARGE,
    .large_common_index = SHN_X86_64_LCOMMON,
    .feature_property = GNU_PROPERTY_X86_FEATURE_1_AND,
    .relaxes_tls_calls = true,
    .thread_pointer = thread_pointer,
    .can_bypass_got = x86_64_can_bypass_got,
    .relocate = x86_64_relocate,
    .check_features = check_features,
    .finish_properties = finish_properties,
    .plt_shape = plt_shape,
    .write_plt_header = write_plt_header,
    .write_plt_entry = write_plt_entry,
};
