#include "arch/riscv64/riscv64.h"

#include "diag.h"

#define RS1_MASK (31U << 15)

enum { NEARBY_RELOCATIONS = 4 };

// The operands as they are once the section has shrunk, with how many bytes of the field are left.
typedef struct {
    Operands operands;
    uint64_t size;
} Site;

// False, with the error reported, if the relocation is corrupt.
static ALWAYS_INLINE bool find_site(const Patch *patch, const ElfRela *relocation, Site *site) {
    if (!patch_operands(patch, relocation, &site->operands))
        return false;
    site->size = patch->types[relocation->type].size;
    if (patch->section->kind == SECTION_SHRUNK) {
        uint64_t offset = shrunk_offset(patch->section->cuts, relocation->offset);
        site->operands.field = patch->output + offset;
        site->operands.here = patch->address + offset;
        site->size = shrunk_offset(patch->section->cuts, relocation->offset + site->size) - offset;
    }
    return true;
}

static ALWAYS_INLINE uint64_t branch_distance(const Patch *patch, const Operands *operands, unsigned bits) {
    uint64_t distance = patch_call_target(patch, operands) - operands->here;
    if (UNLIKELY(operands->place->reach == REACH_ZERO)) // it is never taken, and 0 may be out of reach
        return 0;
    patch_check_signed(patch, operands, distance, bits);
    patch_check_alignment(patch, operands, distance, 2);
    return distance;
}

static uint32_t b_immediate(uint64_t v) {
    return bit_field(v, 12, 12) << 31 | bit_field(v, 10, 5) << 25 | bit_field(v, 4, 1) << 8 | bit_field(v, 11, 11) << 7;
}

static uint32_t j_immediate(uint64_t v) {
    return bit_field(v, 20, 20) << 31 | bit_field(v, 10, 1) << 21 | bit_field(v, 11, 11) << 20 |
           bit_field(v, 19, 12) << 12;
}

static uint32_t cb_immediate(uint64_t v) {
    return bit_field(v, 8, 8) << 12 | bit_field(v, 4, 3) << 10 | bit_field(v, 7, 6) << 5 | bit_field(v, 2, 1) << 3 |
           bit_field(v, 5, 5) << 2;
}

static uint32_t cj_immediate(uint64_t v) {
    return bit_field(v, 11, 11) << 12 | bit_field(v, 4, 4) << 11 | bit_field(v, 9, 8) << 9 | bit_field(v, 10, 10) << 8 |
           bit_field(v, 6, 6) << 7 | bit_field(v, 7, 7) << 6 | bit_field(v, 3, 1) << 3 | bit_field(v, 5, 5) << 2;
}

static uint32_t i_immediate(uint64_t v) {
    return bit_field(v, 11, 0) << 20;
}

static uint32_t s_immediate(uint64_t v) {
    return bit_field(v, 11, 5) << 25 | bit_field(v, 4, 0) << 7;
}

typedef uint32_t Immediate(uint64_t value);

static ALWAYS_INLINE void set32(uint8_t *field, Immediate *place, uint64_t value) {
    store32(field, (load32(field) & ~place(UINT64_MAX)) | place(value));
}

static ALWAYS_INLINE void set16(uint8_t *field, Immediate *place, uint64_t value) {
    store16(field, (load16(field) & ~place(UINT64_MAX)) | place(value));
}

static void set_upper(const Patch *patch, const Operands *operands, uint32_t opcode, uint64_t value) {
    patch_check_range(patch, operands, value, (int64_t)INT32_MIN - 0x800, INT32_MAX - 0x800);
    store32(operands->field, riscv64_u_type(opcode, riscv64_rd(load32(operands->field)), value));
}

static void set_lower(const Operands *operands, uint64_t value) {
    uint32_t type = operands->relocation->type;
    if (type == R_RISCV_LO12_S || type == R_RISCV_PCREL_LO12_S || type == R_RISCV_TPREL_LO12_S)
        set32(operands->field, s_immediate, value);
    else
        set32(operands->field, i_immediate, value);
}

// For a lower half whose upper half may have been cut.
static void set_base_and_lower(const Patch *patch, const Operands *operands, uint32_t base, uint64_t offset) {
    patch_check_signed(patch, operands, offset, 12);
    store32(operands->field, (load32(operands->field) & ~RS1_MASK) | base << 15);
    set_lower(operands, offset);
}

// What an AUIPC and its lower half add up to. Where that does not depend on the place, the AUIPC becomes a LUI.
typedef struct {
    uint32_t opcode;
    uint64_t value;
} Sum;

static ALWAYS_INLINE Sum distance_to(const Operands *operands, uint64_t address) {
    return (Sum){RV_AUIPC, address - operands->here};
}

// In a program at a fixed address, a symbol that is too far from the place may still be near 0.
static ALWAYS_INLINE Sum address_sum(const Patch *patch, const Operands *operands) {
    bool is_near_zero_only = UNLIKELY(!riscv64_fits_halves(operands->value - operands->here)) &&
                             riscv64_fits_halves(operands->value) && !is_position_independent(patch->link->options);
    return patch_is_absent(operands) || is_near_zero_only ? (Sum){RV_LUI, operands->value}
                                                          : distance_to(operands, operands->value);
}

static ALWAYS_INLINE Sum upper_sum(const Patch *patch, const Operands *operands) {
    switch (operands->relocation->type) {
    case R_RISCV_PCREL_HI20:
        return address_sum(patch, operands);
    case R_RISCV_GOT_HI20:
        return distance_to(operands, patch_got_slot(patch, operands, NEEDS_GOT));
    case R_RISCV_TLS_GOT_HI20:
        return distance_to(operands, patch_got_slot(patch, operands, NEEDS_TLS_OFFSET));
    case R_RISCV_TLS_GD_HI20:
        return distance_to(operands, patch_got_slot(patch, operands, NEEDS_TLS_PAIR));
    default:
        if (!relaxes_tls(patch->link))
            return distance_to(operands, patch_got_slot(patch, operands, NEEDS_TLS_DESCRIPTOR));
        return is_import(operands->place->reach)
                   ? distance_to(operands, patch_got_slot(patch, operands, NEEDS_TLS_OFFSET))
                   : (Sum){RV_LUI, patch_thread_offset(patch, operands)};
    }
}

static bool is_upper_half(const ElfRela *relocation, uint64_t offset) {
    return relocation->offset == offset &&
           ((relocation->type >= R_RISCV_GOT_HI20 && relocation->type <= R_RISCV_PCREL_HI20) ||
            relocation->type == R_RISCV_TLSDESC_HI20);
}

// Most often it is just before. The relocations of code are sorted.
static const ElfRela *find_upper_half(const Patch *patch, const ElfRela *lower, uint64_t offset) {
    for (ptrdiff_t back = 1; back <= NEARBY_RELOCATIONS && back <= lower - patch->relocations; back++)
        if (is_upper_half(lower - back, offset))
            return lower - back;
    size_t low = first_relocation_from(patch->relocations, patch->count, offset);
    for (; low < patch->count && patch->relocations[low].offset == offset; low++)
        if (is_upper_half(&patch->relocations[low], offset))
            return &patch->relocations[low];
    return NULL;
}

// In a program, a descriptor's sequence needs only to leave the variable's offset in a0. The first two instructions
// load it or build it, the third does nothing, and the call becomes a move.
static void relax_descriptor(const Operands *operands, Sum sum) {
    uint32_t instruction = load32(operands->field), type = operands->relocation->type;
    if (type == R_RISCV_TLSDESC_LOAD_LO12)
        instruction = riscv64_i_type(sum.opcode == RV_LUI ? RV_ADDI : RV_LD, riscv64_rd(instruction),
                                     riscv64_rs1(instruction), sum.value);
    else
        instruction =
            type == R_RISCV_TLSDESC_CALL ? riscv64_i_type(RV_ADDI, RV_A0, riscv64_rs1(instruction), 0) : RV_NOP;
    store32(operands->field, instruction);
}

// The symbol of a lower half is a label on its AUIPC, whose relocation names the real one.
static void relocate_lower_half(const Patch *patch, const Operands *operands) {
    const ElfRela *relocation = operands->relocation;
    const ElfSymbols *symbols = &object_unit(patch->link->resolution, patch->section->object)->symbols;
    const ElfSymbol *label = &symbols->items[relocation->symbol];
    uint64_t addend = (uint64_t)relocation->addend;
    bool is_section = elf_symbol_type(label) == STT_SECTION;
    const ElfRela *upper = find_upper_half(patch, relocation, label->value + (is_section ? addend : 0));
    Site site;
    if (!upper || elf_symbol_section(symbols, relocation->symbol) != patch->section->index) {
        report_unexpected_code(patch->link, patch->section, relocation);
        return;
    }
    if (!find_site(patch, upper, &site))
        return;

    addend = is_section ? 0 : addend;
    Sum sum = upper_sum(patch, &site.operands);
    if (site.size == 0) {
        set_base_and_lower(patch, operands, RV_GP, site.operands.value + addend - patch->link->layout->global_pointer);
    } else if (relocation->type >= R_RISCV_TLSDESC_LOAD_LO12 && relaxes_tls(patch->link)) {
        relax_descriptor(operands, sum);
    } else if (relocation->type != R_RISCV_TLSDESC_CALL) {
        uint64_t lower = ((sum.value + 0x800) & 0xfff) - 0x800 + addend;
        patch_check_signed(patch, operands, lower, 12);
        set_lower(operands, lower);
    }
}

static ALWAYS_INLINE void relocate_call(const Patch *patch, const Site *site) {
    const Operands *operands = &site->operands;
    if (site->size == 4) {
        uint32_t link = riscv64_rd(load32(patch->section->data + operands->relocation->offset + 4));
        store32(operands->field, RV_JAL | link << 7 | j_immediate(branch_distance(patch, operands, 21)));
    } else if (site->size == 2) {
        store16(operands->field, RV_C_J | cj_immediate(branch_distance(patch, operands, 12)));
    } else {
        Sum sum = operands->place->reach == REACH_ZERO ? (Sum){RV_LUI, operands->value}
                                                       : distance_to(operands, patch_call_target(patch, operands));
        set_upper(patch, operands, sum.opcode, sum.value);
        set32(operands->field + 4, i_immediate, sum.value);
    }
}

// A lower half does without its upper one whenever it can, so it need not know whether that was cut.
static void relocate_absolute_lower(const Patch *patch, const Operands *operands) {
    uint64_t offset = operands->value - patch->link->layout->global_pointer;
    if (fits_signed(offset, 12) && riscv64_may_use_global_pointer(patch->link) &&
        riscv64_is_relaxable(operands->relocation, patch->relocations + patch->count))
        set_base_and_lower(patch, operands, RV_GP, offset);
    else
        set_lower(operands, operands->value);
}

static void relocate_thread_lower(const Patch *patch, const Operands *operands) {
    uint64_t offset = patch_thread_offset(patch, operands);
    if (fits_signed(offset, 12) && patch->section->kind == SECTION_SHRUNK &&
        riscv64_is_relaxable(operands->relocation, patch->relocations + patch->count))
        set_base_and_lower(patch, operands, RV_TP, offset);
    else
        set_lower(operands, offset);
}

// A cut may have split one of the assembler's no-ops.
static void rewrite_padding(const Patch *patch, const Operands *operands) {
    const ElfRela *relocation = operands->relocation;
    if (patch->section->kind != SECTION_SHRUNK)
        return;
    uint64_t size = shrunk_size(patch->section->cuts, relocation->offset, (uint64_t)relocation->addend);
    for (; size >= 4; size -= 4)
        store32(operands->field + size - 4, RV_NOP);
    if (size >= 2)
        store16(operands->field + size - 2, RV_C_NOP);
}

static COLD void check_unusual_label(const Patch *patch, const Operands *operands) {
    const Link *link = patch->link;
    const Binding *binding = &link->bindings->symbols[operands->id];
    const Symbol *symbol = &link->resolution->symbols[binding->name];
    Reach reach = link->bindings->reach[operands->id];
    bool is_elsewhere = (binding->flags & BINDING_EXTERNAL) && operands->place->address == 0 &&
                        (symbol->rank == RANK_LIBRARY || (symbol->flags & SYMBOL_USED_STRONGLY));
    if (reach == REACH_DISCARDED)
        report_bad_use(link, patch->section, operands->relocation, operands->id);
    else if (reach == REACH_IFUNC || is_elsewhere)
        diag_error("%s: a label difference cannot use `%s', whose address only the loader knows",
                   section_location(link, patch->section, operands->relocation->offset),
                   shown_symbol(link, operands->id));
}

// The scan makes nothing for the terms of a difference, so each must have an address of its own in the output.
static ALWAYS_INLINE void check_label(const Patch *patch, const Operands *operands) {
    if (UNLIKELY(operands->place->reach >= REACH_IFUNC) && is_loaded(patch->section) &&
        patch->types[operands->relocation->type].use == USE_NOTHING)
        check_unusual_label(patch, operands);
}

// The number keeps the length that the assembler gave it. Its two relocations come together.
static void set_uleb128(const Patch *patch, const Operands *operands) {
    const ElfRela *first = operands->relocation, *second = first + 1;
    Operands subtrahend;
    if (second == patch->relocations + patch->count || second->type != R_RISCV_SUB_ULEB128 ||
        second->offset != first->offset) {
        report_unexpected_code(patch->link, patch->section, first);
        return;
    }
    if (!patch_operands(patch, second, &subtrahend))
        return;
    check_label(patch, operands);
    check_label(patch, &subtrahend);
    const uint8_t *end =
        patch->output + (patch->section->kind == SECTION_SHRUNK ? patch->section->size : patch->end - patch->begin);
    uint64_t value = operands->value - subtrahend.value, rest = value;
    unsigned bits = 0;
    for (uint8_t *byte = operands->field, more = 0x80; more && byte != end; byte++, rest >>= 7, bits += 7) {
        more = *byte & 0x80;
        *byte = more | (rest & 0x7f);
    }
    if (rest != 0)
        patch_check_range(patch, operands, value, 0, (int64_t)(((uint64_t)1 << bits) - 1));
}

// Pointers, and the label differences that relaxation keeps the assembler from working out. They wrap around.
static ALWAYS_INLINE void relocate_data(const Site *site) {
    uint32_t type = site->operands.relocation->type;
    uint8_t *field = site->operands.field;
    uint64_t old = site->size == 1   ? *field
                   : site->size == 2 ? load16(field)
                   : site->size == 4 ? load32(field)
                                     : load64(field);
    uint64_t value = site->operands.value;
    if (type >= R_RISCV_ADD8 && type <= R_RISCV_ADD64)
        value = old + value;
    else if ((type >= R_RISCV_SUB8 && type <= R_RISCV_SUB64) || type == R_RISCV_SUB6)
        value = old - value;

    if (type == R_RISCV_SUB6 || type == R_RISCV_SET6)
        *field = (uint8_t)((old & 0xc0) | (value & 0x3f));
    else if (site->size == 1)
        *field = (uint8_t)value;
    else if (site->size == 2)
        store16(field, value);
    else if (site->size == 4)
        store32(field, value);
    else
        store64(field, value);
}

static void store_distance(const Patch *patch, const Operands *operands, uint64_t address) {
    patch_check_signed(patch, operands, address - operands->here, 32);
    store32(operands->field, address - operands->here);
}

static ALWAYS_INLINE void relocate_whole(const Patch *patch, const Site *site) {
    const Operands *operands = &site->operands;
    uint8_t *field = operands->field;
    switch (operands->relocation->type) {
    case R_RISCV_BRANCH:
        set32(field, b_immediate, branch_distance(patch, operands, 13));
        break;
    case R_RISCV_JAL:
        set32(field, j_immediate, branch_distance(patch, operands, 21));
        break;
    case R_RISCV_RVC_BRANCH:
        set16(field, cb_immediate, branch_distance(patch, operands, 9));
        break;
    case R_RISCV_RVC_JUMP:
        set16(field, cj_immediate, branch_distance(patch, operands, 12));
        break;
    case R_RISCV_CALL:
    case R_RISCV_CALL_PLT:
        relocate_call(patch, site);
        break;
    case R_RISCV_GOT_HI20:
    case R_RISCV_TLS_GOT_HI20:
    case R_RISCV_TLS_GD_HI20:
    case R_RISCV_PCREL_HI20:
    case R_RISCV_TLSDESC_HI20: {
        Sum sum = upper_sum(patch, operands);
        set_upper(patch, operands, sum.opcode, sum.value);
        break;
    }
    case R_RISCV_PCREL_LO12_I:
    case R_RISCV_PCREL_LO12_S:
    case R_RISCV_TLSDESC_LOAD_LO12:
    case R_RISCV_TLSDESC_ADD_LO12:
    case R_RISCV_TLSDESC_CALL:
        relocate_lower_half(patch, operands);
        break;
    case R_RISCV_HI20:
        set_upper(patch, operands, RV_LUI, operands->value);
        break;
    case R_RISCV_LO12_I:
    case R_RISCV_LO12_S:
        relocate_absolute_lower(patch, operands);
        break;
    case R_RISCV_TPREL_HI20:
        set_upper(patch, operands, RV_LUI, patch_thread_offset(patch, operands));
        break;
    case R_RISCV_TPREL_LO12_I:
    case R_RISCV_TPREL_LO12_S:
        relocate_thread_lower(patch, operands);
        break;
    case R_RISCV_ALIGN:
        rewrite_padding(patch, operands);
        break;
    case R_RISCV_32:
        patch_check_range(patch, operands, operands->value, INT32_MIN, UINT32_MAX);
        store32(field, operands->value);
        break;
    case R_RISCV_32_PCREL:
        store_distance(patch, operands, operands->value);
        break;
    case R_RISCV_PLT32:
        store_distance(patch, operands, patch_call_target(patch, operands));
        break;
    case R_RISCV_GOT32_PCREL:
        store_distance(patch, operands, patch_got_slot(patch, operands, NEEDS_GOT));
        break;
    case R_RISCV_TLS_DTPREL32:
        store32(field, patch_module_offset(patch, operands));
        break;
    case R_RISCV_TLS_DTPREL64:
        store64(field, patch_module_offset(patch, operands));
        break;
    case R_RISCV_SET_ULEB128:
        set_uleb128(patch, operands);
        break;
    case R_RISCV_SUB_ULEB128:
    case R_RISCV_TPREL_ADD:
    case R_RISCV_NONE:
        break;
    default:
        check_label(patch, operands);
        relocate_data(site);
    }
}

// Any other relocation on bytes that were cut overlaps one of these, and is corrupt.
static ALWAYS_INLINE void relocate_shortened(const Patch *patch, const Site *site) {
    uint32_t type = site->operands.relocation->type;
    bool is_upper =
        type == R_RISCV_HI20 || type == R_RISCV_PCREL_HI20 || type == R_RISCV_TPREL_HI20 || type == R_RISCV_TPREL_ADD;
    if ((type == R_RISCV_CALL || type == R_RISCV_CALL_PLT) && (site->size == 2 || site->size == 4))
        relocate_call(patch, site);
    else if (!is_upper || site->size != 0)
        report_corrupt_relocation(patch->link, patch->section, site->operands.relocation);
}

void riscv64_relocate(const Patch *patch) {
    for (const ElfRela *relocation = patch->relocations, *end = relocation + patch->count; relocation < end;
         relocation++) {
        Site site;
        if (relocation->type == R_RISCV_RELAX)
            continue;
        if (!find_site(patch, relocation, &site))
            return;
        if (site.size == patch->types[relocation->type].size)
            relocate_whole(patch, &site);
        else
            relocate_shortened(patch, &site);
    }
}
