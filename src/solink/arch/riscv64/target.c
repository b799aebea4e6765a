#include "arch/riscv64/riscv64.h"

#include "diag.h"

#define CODE(name, use, size) [R_RISCV_##name] = {"R_RISCV_" #name, use, size}
#define DATA(name, use, size) [R_RISCV_##name] = {"R_RISCV_" #name, use, size, .is_data = true}

enum { PLT_HEADER_SIZE = 32, PLT_ENTRY_SIZE = 16, GLOBAL_POINTER_REACH = 0x800 };

static const RelocationType relocation_types[] = {
    CODE(NONE, USE_NOTHING, 0),
    CODE(RELAX, USE_NOTHING, 0),
    CODE(ALIGN, USE_NOTHING, 0),
    DATA(64, USE_WORD, 8),
    DATA(32, USE_ABSOLUTE, 4),
    DATA(32_PCREL, USE_RELATIVE, 4),
    DATA(PLT32, USE_CALL, 4),
    DATA(GOT32_PCREL, USE_GOT, 4),
    CODE(BRANCH, USE_CALL, 4),
    CODE(JAL, USE_CALL, 4),
    CODE(RVC_BRANCH, USE_CALL, 2),
    CODE(RVC_JUMP, USE_CALL, 2),
    CODE(CALL, USE_CALL, 8),
    CODE(CALL_PLT, USE_CALL, 8),
    CODE(HI20, USE_ABSOLUTE, 4),
    CODE(LO12_I, USE_ABSOLUTE, 4),
    CODE(LO12_S, USE_ABSOLUTE, 4),
    CODE(PCREL_HI20, USE_RELATIVE, 4),
    CODE(GOT_HI20, USE_GOT, 4),
    CODE(PCREL_LO12_I, USE_NOTHING, 4),
    CODE(PCREL_LO12_S, USE_NOTHING, 4),
    CODE(TLS_GD_HI20, USE_TLS_GENERAL, 4),
    CODE(TLS_GOT_HI20, USE_TLS_INITIAL, 4),
    CODE(TPREL_HI20, USE_TLS_LOCAL, 4),
    CODE(TPREL_ADD, USE_TLS_LOCAL, 4),
    CODE(TPREL_LO12_I, USE_TLS_LOCAL, 4),
    CODE(TPREL_LO12_S, USE_TLS_LOCAL, 4),
    DATA(TLS_DTPREL32, USE_TLS_MODULE_OFFSET, 4),
    DATA(TLS_DTPREL64, USE_TLS_MODULE_OFFSET, 8),
    CODE(TLSDESC_HI20, USE_TLS_DESCRIPTOR, 4),
    CODE(TLSDESC_LOAD_LO12, USE_NOTHING, 4),
    CODE(TLSDESC_ADD_LO12, USE_NOTHING, 4),
    CODE(TLSDESC_CALL, USE_NOTHING, 4),
    DATA(ADD8, USE_NOTHING, 1),
    DATA(ADD16, USE_NOTHING, 2),
    DATA(ADD32, USE_NOTHING, 4),
    DATA(ADD64, USE_NOTHING, 8),
    DATA(SUB6, USE_NOTHING, 1),
    DATA(SUB8, USE_NOTHING, 1),
    DATA(SUB16, USE_NOTHING, 2),
    DATA(SUB32, USE_NOTHING, 4),
    DATA(SUB64, USE_NOTHING, 8),
    DATA(SET6, USE_NOTHING, 1),
    DATA(SET8, USE_NOTHING, 1),
    DATA(SET16, USE_NOTHING, 2),
    DATA(SET32, USE_NOTHING, 4),
    DATA(SET_ULEB128, USE_NOTHING, 1),
    DATA(SUB_ULEB128, USE_NOTHING, 1),
};

static const StandardSymbol symbols[] = {
    {"__global_pointer$", AT_GLOBAL_POINTER, OUT_SDATA, STV_DEFAULT, WHEN_USED},
    {"__DATA_BEGIN__", AT_START_OF_OUTPUT, OUT_DATA, STV_DEFAULT, WHEN_USED},
    {"__SDATA_BEGIN__", AT_START_OF_OUTPUT, OUT_SDATA, STV_DEFAULT, WHEN_USED},
    {"__BSS_END__", AT_IMAGE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
};

static uint64_t thread_pointer(const ElfSegment *tls) {
    return tls->address;
}

// It reaches the small data, and as much of the data around that as it can.
static uint64_t global_pointer(const Link *link) {
    const ElfSection *bss = &link->layout->outputs[OUT_BSS].header;
    uint64_t end = max_u64(bss->address + bss->size, GLOBAL_POINTER_REACH);
    return min_u64(output_address(link, OUT_SDATA) + GLOBAL_POINTER_REACH,
                   max_u64(output_address(link, OUT_DATA) + GLOBAL_POINTER_REACH, end - GLOBAL_POINTER_REACH));
}

static void finish_properties(const Link *link, Properties *properties) {
    properties->header_flags = riscv64_merge_header_flags(link);
    riscv64_merge_attributes(link, properties);
    // These properties promise landing pads and a shadow stack, which the PLT does not have.
    remove_property(properties, link->target->feature_property);
}

static PltShape plt_shape(const Link *link) {
    (void)link;
    return (PltShape){PLT_HEADER_SIZE, PLT_ENTRY_SIZE};
}

static uint64_t slot_distance(const PltEntry *entry) {
    uint64_t distance = entry->slot_address - entry->address;
    if (!riscv64_fits_halves(distance))
        diag_fatal("the PLT lies more than 2 GiB from .got.plt, which is out of range");
    return distance;
}

// An entry comes here with its return address in t1, and the address of this header in t3.
static void write_plt_header(const Link *link, const PltEntry *header) {
    (void)link;
    uint64_t distance = slot_distance(header);
    const uint32_t code[] = {
        riscv64_u_type(RV_AUIPC, RV_T2, distance),
        RV_SUB | RV_T1 << 7 | RV_T1 << 15 | RV_T3 << 20,
        riscv64_i_type(RV_LD, RV_T3, RV_T2, distance),                            // the loader's function
        riscv64_i_type(RV_ADDI, RV_T1, RV_T1, -(uint64_t)(PLT_HEADER_SIZE + 12)), // the offset of the entry
        riscv64_i_type(RV_ADDI, RV_T0, RV_T2, distance),
        riscv64_i_type(RV_SRLI, RV_T1, RV_T1, 1), // that of its slot
        riscv64_i_type(RV_LD, RV_T0, RV_T0, 8),   // the module
        riscv64_i_type(RV_JALR, RV_ZERO, RV_T3, 0),
    };
    memcpy(header->code, code, sizeof code);
}

static uint64_t write_plt_entry(const Link *link, const PltEntry *entry) {
    (void)link;
    uint64_t distance = slot_distance(entry);
    const uint32_t code[] = {riscv64_u_type(RV_AUIPC, RV_T3, distance), riscv64_i_type(RV_LD, RV_T3, RV_T3, distance),
                             riscv64_i_type(RV_JALR, RV_T1, RV_T3, 0), RV_NOP};
    memcpy(entry->code, code, sizeof code);
    return entry->header_address;
}

const Target riscv64_target = {
    .name = "RISC-V",
    .emulations = {"elf64lriscv", "elf64lriscv_lp64f", "elf64lriscv_lp64"},
    .format = "elf64-littleriscv",
    .triplet = "riscv64-linux-gnu",
    .interpreter = "/lib/ld-linux-riscv64-lp64d.so.1",
    .machine = EM_RISCV,
    .max_page_size = 4 * KIB,
    .common_page_size = 4 * KIB,
    .image_base = 64 * KIB,
    .relocation_types = relocation_types,
    .relocation_type_count = COUNT_OF(relocation_types),
    .dynamic_types = {[DYNAMIC_RELATIVE] = R_RISCV_RELATIVE,
                      [DYNAMIC_WORD] = R_RISCV_64,
                      [DYNAMIC_GOT] = R_RISCV_64,
                      [DYNAMIC_COPY] = R_RISCV_COPY,
                      [DYNAMIC_TLS_MODULE] = R_RISCV_TLS_DTPMOD64,
                      [DYNAMIC_TLS_MODULE_OFFSET] = R_RISCV_TLS_DTPREL64,
                      [DYNAMIC_TLS_THREAD_OFFSET] = R_RISCV_TLS_TPREL64,
                      [DYNAMIC_TLS_DESCRIPTOR] = R_RISCV_TLSDESC,
                      [DYNAMIC_JUMP_SLOT] = R_RISCV_JUMP_SLOT,
                      [DYNAMIC_IFUNC] = R_RISCV_IRELATIVE},
    .got_plt_reserved = 2,
    .feature_property = GNU_PROPERTY_LOPROC,
    .attributes_type = SHT_RISCV_ATTRIBUTES,
    .attributes_segment_type = PT_RISCV_ATTRIBUTES,
    .variant_call_flag = STO_RISCV_VARIANT_CC,
    .variant_call_tag = DT_RISCV_VARIANT_CC,
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .tls_module_bias = 0x800,
    .thread_pointer = thread_pointer,
    .global_pointer = global_pointer,
    .relocate = riscv64_relocate,
    .choose_cuts = riscv64_choose_cuts,
    .shortened_type = riscv64_shortened_type,
    .finish_properties = finish_properties,
    .plt_shape = plt_shape,
    .write_plt_header = write_plt_header,
    .write_plt_entry = write_plt_entry,
};
