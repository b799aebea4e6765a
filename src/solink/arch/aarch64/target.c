#include "arch/aarch64/aarch64.h"

#include "diag.h"
#include "synthetic/properties.h"

#define SHT_AARCH64_ATTRIBUTES 0x70000003
#define SAVE_IP0_AND_LINK 0xa9bf7bf0U // stp x16, x30, [sp, #-16]!
#define AUTHENTICATE_IP1 0xd503219fU  // autia1716

enum { THREAD_HEADER_SIZE = 16, PLT_HEADER_SIZE = 32, PLAIN_ENTRY_SIZE = 16, GUARDED_ENTRY_SIZE = 24 };

static const StandardSymbol symbols[] = {
    {"__data_start", AT_START_OF_OUTPUT, OUT_DATA, STV_DEFAULT, WHEN_USED},
    {"__bss_start__", AT_DATA_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"__bss_end__", AT_IMAGE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"_bss_end__", AT_IMAGE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"__end__", AT_IMAGE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
};

// The block follows a header, at which the thread pointer points.
static uint64_t thread_pointer(const ElfSegment *tls) {
    return tls->address - max_u64(THREAD_HEADER_SIZE, tls->alignment);
}

static void check_features(const Options *options, const Unit *object, uint32_t features) {
    ReportLevel level = options->machine.bti_report;
    if (!(features & GNU_PROPERTY_AARCH64_FEATURE_1_BTI) && (level != REPORT_NONE || options->machine.force_bti))
        (level == REPORT_ERROR ? diag_error : diag_warning)(
            "%s: missing BTI property\n  recompile it with -mbranch-protection=standard", unit_name(object));
}

static void finish_properties(const Link *link, Properties *properties) {
    if (link->options->machine.force_bti)
        add_property_bits(properties, GNU_PROPERTY_AARCH64_FEATURE_1_AND, GNU_PROPERTY_AARCH64_FEATURE_1_BTI);
}

// Under branch target identification, each place that an indirect jump reaches must be a BTI instruction.
static bool has_bti(const Link *link) {
    return property_bits(link->properties, GNU_PROPERTY_AARCH64_FEATURE_1_AND) & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
}

static void add_dynamic_entries(const Link *link, DynamicEntries *entries) {
    if (link->slots->plt.count != 0 && has_bti(link))
        PUSH(*entries, (ElfDynamic){DT_AARCH64_BTI_PLT, 0});
    if (link->slots->plt.count != 0 && link->options->machine.pac_plt)
        PUSH(*entries, (ElfDynamic){DT_AARCH64_PAC_PLT, 0});
}

typedef struct {
    uint8_t *code;
    uint64_t address;
} Assembler;

static void emit(Assembler *assembler, uint32_t instruction) {
    store32(assembler->code, instruction);
    assembler->code += A64_INSTRUCTION_SIZE;
    assembler->address += A64_INSTRUCTION_SIZE;
}

// adrp x16, page. Returns whether it reaches.
static bool emit_page(Assembler *assembler, uint64_t destination) {
    uint64_t distance = aarch64_page(destination) - aarch64_page(assembler->address);
    emit(assembler, A64_ADRP | aarch64_adr_immediate(distance / A64_PAGE_SIZE) | A64_IP0);
    return fits_signed(distance, 33);
}

// add x16, x16, offset
static void emit_page_offset(Assembler *assembler, uint64_t destination) {
    emit(assembler, A64_ADD | bit_field(destination, 11, 0) << 10 | A64_IP0 << 5 | A64_IP0);
}

// The loader finds the address of the slot in x16.
static void emit_jump_through(Assembler *assembler, uint64_t slot, bool is_authenticated, uint64_t end) {
    if (!emit_page(assembler, slot))
        diag_fatal("the PLT lies more than 4 GiB from .got.plt, which is out of range");
    emit(assembler, A64_LDR | bit_field(slot, 11, 3) << 10 | A64_IP0 << 5 | A64_IP1);
    emit_page_offset(assembler, slot);
    if (is_authenticated)
        emit(assembler, AUTHENTICATE_IP1);
    emit(assembler, A64_BR | A64_IP1 << 5);
    while (assembler->address < end)
        emit(assembler, A64_NOP);
}

static PltShape plt_shape(const Link *link) {
    return (PltShape){PLT_HEADER_SIZE,
                      has_bti(link) || link->options->machine.pac_plt ? GUARDED_ENTRY_SIZE : PLAIN_ENTRY_SIZE};
}

static void write_plt_header(const Link *link, const PltEntry *header) {
    Assembler assembler = {header->code, header->address};
    if (has_bti(link))
        emit(&assembler, A64_BTI_C);
    emit(&assembler, SAVE_IP0_AND_LINK);
    emit_jump_through(&assembler, header->slot_address + 16, false, header->address + PLT_HEADER_SIZE);
}

// Any entry may be reached indirectly: as the address of its function, or from a thunk.
static uint64_t write_plt_entry(const Link *link, const PltEntry *entry) {
    Assembler assembler = {entry->code, entry->address};
    if (has_bti(link))
        emit(&assembler, A64_BTI_C);
    emit_jump_through(&assembler, entry->slot_address, link->options->machine.pac_plt,
                      entry->address + link->slots->plt_shape.entry_size);
    return entry->header_address;
}

static bool write_branch(uint8_t *code, uint64_t address, uint64_t destination) {
    store32(code, A64_B | bit_field(destination - address, 27, 2));
    return fits_signed(destination - address, 28);
}

static bool write_landing(uint8_t *code, uint64_t address, uint64_t destination) {
    store32(code, A64_BTI_C);
    return write_branch(code + A64_INSTRUCTION_SIZE, address + A64_INSTRUCTION_SIZE, destination);
}

// Builds an address in x16, in three parts. Its top 16 bits must be all zeros or, as in a kernel, all ones.
static bool emit_address(Assembler *assembler, uint64_t address) {
    bool is_high = (int64_t)address < 0;
    emit(assembler, (is_high ? A64_MOVN : A64_MOVZ) | bit_field(is_high ? ~address : address, 15, 0) << 5 | A64_IP0);
    emit(assembler, A64_MOVK | A64_SHIFT_16 | bit_field(address, 31, 16) << 5 | A64_IP0);
    emit(assembler, A64_MOVK | A64_SHIFT_32 | bit_field(address, 47, 32) << 5 | A64_IP0);
    return fits_signed(address, 49);
}

// Beyond 4 GiB, the thunk builds the address itself, which must then be a fixed one.
static bool write_far_jump(const Link *link, uint8_t *code, uint64_t address, uint64_t destination) {
    Assembler assembler = {code, address};
    bool reaches = emit_page(&assembler, destination);
    if (reaches) {
        emit_page_offset(&assembler, destination);
    } else {
        assembler = (Assembler){code, address};
        reaches = emit_address(&assembler, destination) && !is_position_independent(link->options);
    }
    emit(&assembler, A64_BR | A64_IP0 << 5);
    return reaches;
}

static bool avoids_errata(const Options *options) {
    return options->machine.fix_cortex_a53_843419 || options->machine.fix_cortex_a53_835769;
}

static const ThunkRules thunk_rules = {
    .reach = 128 * MIB,
    .size = 16,
    .branch_size = A64_INSTRUCTION_SIZE,
    .fault_period = A64_PAGE_SIZE,
    .alignment_log2 = 2,
    .code_marker = "$x",
    .needs_landings = has_bti,
    .needs_detours = avoids_errata,
    .find_detours = aarch64_find_errata,
    .write_branch = write_branch,
    .write_landing = write_landing,
    .write_far_jump = write_far_jump,
};

const Target aarch64_target = {
    .name = "AArch64",
    .emulations = {"aarch64linux", "aarch64elf"},
    .format = "elf64-littleaarch64",
    .triplet = "aarch64-linux-gnu",
    .interpreter = "/lib/ld-linux-aarch64.so.1",
    .machine = EM_AARCH64,
    .max_page_size = 64 * KIB,
    .common_page_size = 64 * KIB, // so that RELRO protects whatever page size the kernel has
    .image_base = 4 * MIB,
    .code_fill = A64_NOP,
    .relocation_types = aarch64_relocation_types,
    .relocation_type_count = A64_RELOCATION_COUNT,
    .dynamic_types = {[DYNAMIC_RELATIVE] = R_AARCH64_RELATIVE,
                      [DYNAMIC_WORD] = R_AARCH64_ABS64,
                      [DYNAMIC_GOT] = R_AARCH64_GLOB_DAT,
                      [DYNAMIC_COPY] = R_AARCH64_COPY,
                      [DYNAMIC_TLS_MODULE] = R_AARCH64_TLS_DTPMOD,
                      [DYNAMIC_TLS_MODULE_OFFSET] = R_AARCH64_TLS_DTPREL,
                      [DYNAMIC_TLS_THREAD_OFFSET] = R_AARCH64_TLS_TPREL,
                      [DYNAMIC_TLS_DESCRIPTOR] = R_AARCH64_TLSDESC,
                      [DYNAMIC_JUMP_SLOT] = R_AARCH64_JUMP_SLOT,
                      [DYNAMIC_IFUNC] = R_AARCH64_IRELATIVE},
    .got_plt_reserved = 3,
    .feature_property = GNU_PROPERTY_AARCH64_FEATURE_1_AND,
    .attributes_type = SHT_AARCH64_ATTRIBUTES, // they repeat the GNU properties
    .variant_call_flag = STO_AARCH64_VARIANT_PCS,
    .variant_call_tag = DT_AARCH64_VARIANT_PCS,
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .thread_pointer = thread_pointer,
    .can_bypass_got = aarch64_can_bypass_got,
    .relocate = aarch64_relocate,
    .thunks = &thunk_rules,
    .check_features = check_features,
    .finish_properties = finish_properties,
    .add_dynamic_entries = add_dynamic_entries,
    .plt_shape = plt_shape,
    .write_plt_header = write_plt_header,
    .write_plt_entry = write_plt_entry,
};
