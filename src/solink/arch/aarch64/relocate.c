#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/relocation_list.h"

#define MOVE_OPCODE_MASK (3U << 29)

typedef enum {
    TO_SYMBOL,
    TO_FUNCTION,    // its PLT entry, if it has one
    TO_BRANCH,      // the same, but a function that does not exist is skipped
    TO_LONG_BRANCH, // the same, through a thunk if need be
    TO_THREAD_OFFSET,
    TO_MODULE_OFFSET,
    TO_MODULE_PAIR,
    TO_GOT_SLOT,
    TO_OFFSET_SLOT,
    TO_TLS_PAIR,
    TO_DESCRIPTOR,
} Referent;

typedef enum { FROM_ZERO, FROM_HERE, FROM_HERE_PAGE, FROM_GOT, FROM_GOT_PAGE } Origin;

typedef enum {
    FIELD_NONE,
    FIELD_DATA16,
    FIELD_DATA32,
    FIELD_DATA64,
    FIELD_MARK, // an instruction that only relaxation changes
    FIELD_ADR,
    FIELD_LOW12, // the offset within the page, scaled by the size of the access
    FIELD_IMM12,
    FIELD_IMM14,
    FIELD_IMM19,
    FIELD_IMM26,
    FIELD_MOVK,
    FIELD_MOVNZ, // the sign chooses between MOVN and MOVZ
} Field;

typedef enum { CHECK_NONE, CHECK_SIGNED, CHECK_UNSIGNED, CHECK_EITHER } Check;

typedef struct {
    uint8_t referent, origin, field, shift, check, bits;
} Formula;

#define FORMULA(name, use, referent, origin, field, shift, check, bits) \
    [R_AARCH64_##name] = {TO_##referent, FROM_##origin, FIELD_##field, shift, CHECK_##check, bits},
#define TYPE(name, use, referent, origin, field, ...)                                                \
    [R_AARCH64_##name] = {"R_AARCH64_" #name, USE_##use,                                             \
                          FIELD_##field == FIELD_NONE     ? 0                                        \
                          : FIELD_##field == FIELD_DATA16 ? 2                                        \
                          : FIELD_##field == FIELD_DATA64 ? 8                                        \
                                                          : 4,                                       \
                          .is_data = FIELD_##field >= FIELD_DATA16 && FIELD_##field <= FIELD_DATA64, \
                          .may_use_thunk = TO_##referent == TO_LONG_BRANCH},

static const Formula formulas[A64_RELOCATION_COUNT] = {AARCH64_RELOCATIONS(FORMULA)};
const RelocationType aarch64_relocation_types[A64_RELOCATION_COUNT] = {AARCH64_RELOCATIONS(TYPE)};

// The ABI's slot holds S + A, so an addend would need a slot of its own. No compiler asks for one.
static ALWAYS_INLINE uint64_t slot_address(const Patch *patch, const Operands *operands, unsigned need) {
    if (UNLIKELY(operands->relocation->addend != 0) && operands->relocation->type != R_AARCH64_GOTPCREL32)
        report_unsupported(patch->link, patch->section, operands->relocation);
    return patch_got_slot(patch, operands, need);
}

static COLD uint64_t through_thunk(const Patch *patch, const Operands *operands, uint64_t destination) {
    uint64_t thunk =
        find_thunk(patch->link, operands->here, &(Thunk){THUNK_FAR_JUMP, operands->id, operands->relocation->addend});
    return thunk ? thunk : destination;
}

static ALWAYS_INLINE uint64_t branch_target(const Patch *patch, const Operands *operands, Formula formula) {
    if (UNLIKELY(operands->place->reach == REACH_ZERO))
        return operands->here + A64_INSTRUCTION_SIZE;
    uint64_t destination = patch_call_target(patch, operands);
    if (formula.referent == TO_LONG_BRANCH && UNLIKELY(!fits_signed(destination - operands->here, formula.bits)))
        return through_thunk(patch, operands, destination);
    return destination;
}

// Measured from the place, an undefined weak symbol is at the place itself, since 0 may be out of reach.
static ALWAYS_INLINE uint64_t symbol_address(const Operands *operands, Formula formula) {
    bool is_relative = formula.origin == FROM_HERE || formula.origin == FROM_HERE_PAGE;
    return is_relative && UNLIKELY(patch_is_absent(operands)) ? operands->here + operands->value : operands->value;
}

static ALWAYS_INLINE uint64_t referent_of(const Patch *patch, const Operands *operands, Formula formula) {
    switch ((Referent)formula.referent) {
    case TO_FUNCTION:
        return patch_call_target(patch, operands);
    case TO_BRANCH:
    case TO_LONG_BRANCH:
        return branch_target(patch, operands, formula);
    case TO_THREAD_OFFSET:
        return patch_thread_offset(patch, operands);
    case TO_MODULE_OFFSET:
        return patch_module_offset(patch, operands);
    case TO_MODULE_PAIR:
        return patch_tls_module_slot(patch);
    case TO_GOT_SLOT:
        return slot_address(patch, operands, NEEDS_GOT);
    case TO_OFFSET_SLOT:
        return slot_address(patch, operands, NEEDS_TLS_OFFSET);
    case TO_TLS_PAIR:
        return slot_address(patch, operands, NEEDS_TLS_PAIR);
    case TO_DESCRIPTOR:
        return slot_address(patch, operands, NEEDS_TLS_DESCRIPTOR);
    default:
        return symbol_address(operands, formula);
    }
}

static ALWAYS_INLINE uint64_t measure(const Patch *patch, const Operands *operands, Formula formula, uint64_t address) {
    switch ((Origin)formula.origin) {
    case FROM_HERE:
        return address - operands->here;
    case FROM_HERE_PAGE:
        return aarch64_page(address) - aarch64_page(operands->here);
    case FROM_GOT:
        return address - patch->got;
    case FROM_GOT_PAGE:
        return address - aarch64_page(patch->got);
    default:
        return address;
    }
}

static ALWAYS_INLINE void set_bits(uint8_t *instruction, unsigned lowest, unsigned count, uint64_t value) {
    uint32_t mask = ((1U << count) - 1) << lowest;
    store32(instruction, (load32(instruction) & ~mask) | (value << lowest & mask));
}

// An assembler may put a checked relocation on a MOVK, which stays one.
static void set_signed_move(uint8_t *instruction, int64_t value) {
    if ((load32(instruction) & MOVE_OPCODE_MASK) != (A64_MOVK & MOVE_OPCODE_MASK)) {
        set_bits(instruction, 30, 1, value >= 0);
        value = value >= 0 ? value : ~value;
    }
    set_bits(instruction, 5, 16, (uint64_t)value);
}

static ALWAYS_INLINE void store_field(const Patch *patch, const Operands *operands, Formula formula, uint64_t value) {
    uint8_t *field = operands->field;
    uint64_t scaled = value >> formula.shift;
    if (formula.field == FIELD_LOW12 || (formula.field >= FIELD_IMM14 && formula.field <= FIELD_IMM26))
        patch_check_alignment(patch, operands, value, 1U << formula.shift);
    switch ((Field)formula.field) {
    case FIELD_DATA16:
        store16(field, value);
        break;
    case FIELD_DATA32:
        store32(field, value);
        break;
    case FIELD_DATA64:
        store64(field, value);
        break;
    case FIELD_ADR:
        store32(field, (load32(field) & ~aarch64_adr_immediate(UINT64_MAX)) | aarch64_adr_immediate(scaled));
        break;
    case FIELD_LOW12:
        set_bits(field, 10, 12, value % A64_PAGE_SIZE >> formula.shift);
        break;
    case FIELD_IMM12:
        set_bits(field, 10, 12, scaled);
        break;
    case FIELD_IMM14:
        set_bits(field, 5, 14, scaled);
        break;
    case FIELD_IMM19:
        set_bits(field, 5, 19, scaled);
        break;
    case FIELD_IMM26:
        set_bits(field, 0, 26, scaled);
        break;
    case FIELD_MOVK:
        set_bits(field, 5, 16, scaled);
        break;
    case FIELD_MOVNZ:
        set_signed_move(field, (int64_t)value >> formula.shift);
        break;
    default:
        break;
    }
}

// With a constant `type`, all the switches fold away.
static ALWAYS_INLINE void apply(const Patch *patch, const Operands *operands, uint32_t type) {
    Formula formula = formulas[type];
    uint64_t value = measure(patch, operands, formula, referent_of(patch, operands, formula));
    if (formula.check != CHECK_NONE) {
        int64_t half = (int64_t)1 << (formula.bits - 1);
        patch_check_range(patch, operands, value, formula.check == CHECK_UNSIGNED ? 0 : -half,
                          (formula.check == CHECK_SIGNED ? half : 2 * half) - 1);
    }
    store_field(patch, operands, formula, value);
}

static __attribute__((noinline)) void apply_any(const Patch *patch, const Operands *operands, uint32_t type) {
    apply(patch, operands, type);
}

static void replace(const Patch *patch, const Operands *operands, uint32_t instruction, uint32_t type) {
    store32(operands->field, instruction);
    apply_any(patch, operands, type);
}

// In a program, a descriptor's sequence needs only to leave the variable's offset in x0. Each code model has two
// instructions that address the descriptor; those now load the offset, or build it.
static void relax_descriptor(const Patch *patch, const Operands *operands) {
    uint32_t type = operands->relocation->type;
    bool is_first =
        type == R_AARCH64_TLSDESC_ADR_PAGE21 || type == R_AARCH64_TLSDESC_LD_PREL19 || type == R_AARCH64_TLSDESC_OFF_G1;
    bool is_second = type == R_AARCH64_TLSDESC_LD64_LO12 || type == R_AARCH64_TLSDESC_ADR_PREL21 ||
                     type == R_AARCH64_TLSDESC_OFF_G0_NC;
    bool is_imported = is_import(operands->place->reach);
    if (!is_imported && is_first)
        replace(patch, operands, A64_MOVZ | A64_SHIFT_16, R_AARCH64_TLSLE_MOVW_TPREL_G1);
    else if (!is_imported && is_second)
        replace(patch, operands, A64_MOVK, R_AARCH64_TLSLE_MOVW_TPREL_G0_NC);
    else if (type == R_AARCH64_TLSDESC_ADR_PAGE21)
        replace(patch, operands, A64_ADRP, R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21);
    else if (type == R_AARCH64_TLSDESC_LD64_LO12)
        replace(patch, operands, A64_LDR, R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC);
    else if (type == R_AARCH64_TLSDESC_LD_PREL19)
        replace(patch, operands, A64_LDR_LITERAL, R_AARCH64_TLSIE_LD_GOTTPREL_PREL19);
    else if (type == R_AARCH64_TLSDESC_OFF_G1)
        apply_any(patch, operands, R_AARCH64_TLSIE_MOVW_GOTTPREL_G1);
    else if (type == R_AARCH64_TLSDESC_OFF_G0_NC)
        apply_any(patch, operands, R_AARCH64_TLSIE_MOVW_GOTTPREL_G0_NC);
    else if (is_imported && type == R_AARCH64_TLSDESC_LDR) // the same load, into x0
        set_bits(operands->field, 0, 5, 0);
    else
        store32(operands->field, A64_NOP);
}

bool aarch64_can_bypass_got(const InputSection *section, const ElfRela *relocation) {
    (void)section;
    return relocation->type == R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 ||
           relocation->type == R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC;
}

// "adrp xn; ldr xn, [xn]" becomes "movz xn; movk xn". A load into another register must manage alone.
static void relax_initial(const Patch *patch, const Operands *operands) {
    uint32_t instruction = load32(operands->field), destination = aarch64_rd(instruction);
    if (operands->relocation->type == R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21)
        replace(patch, operands, A64_MOVZ | A64_SHIFT_16 | destination, R_AARCH64_TLSLE_MOVW_TPREL_G1);
    else if (aarch64_rn(instruction) == destination)
        replace(patch, operands, A64_MOVK | destination, R_AARCH64_TLSLE_MOVW_TPREL_G0_NC);
    else
        replace(patch, operands, A64_MOVZ | destination, R_AARCH64_TLSLE_MOVW_TPREL_G0);
}

static void relocate_uncommon(const Patch *patch, const Operands *operands) {
    const ElfRela *relocation = operands->relocation;
    Use use = patch->types[relocation->type].use;
    if (use == USE_TLS_DESCRIPTOR && relaxes_tls(patch->link))
        relax_descriptor(patch, operands);
    else if (use == USE_TLS_INITIAL && relaxes_tls(patch->link) && !is_import(operands->place->reach) &&
             aarch64_can_bypass_got(patch->section, relocation))
        relax_initial(patch, operands);
    else
        apply_any(patch, operands, relocation->type);
}

#define COMMON(name)                                \
    case R_AARCH64_##name:                          \
        apply(&patch, &operands, R_AARCH64_##name); \
        break

void aarch64_relocate(const Patch *shared) {
    const Patch patch = *shared; // a copy that stores through byte pointers cannot change, so it stays in registers
    for (const ElfRela *relocation = patch.relocations, *end = relocation + patch.count; relocation < end;
         relocation++) {
        Operands operands;
        if (!patch_operands(&patch, relocation, &operands))
            return;
        switch (relocation->type) {
            COMMON(CALL26);
            COMMON(JUMP26);
            COMMON(ADR_PREL_PG_HI21);
            COMMON(ADD_ABS_LO12_NC);
            COMMON(ADR_GOT_PAGE);
            COMMON(LD64_GOT_LO12_NC);
            COMMON(PREL32);
            COMMON(ABS64);
        default:
            relocate_uncommon(shared, &operands);
        }
    }
}
