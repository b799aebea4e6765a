// Thread-local storage. Code that may be in a library asks the loader where a variable is; in a program, the linker
// rewrites that to add an offset to the thread pointer (%fs:0). The psABI fixes each sequence byte for byte.
#include "arch/x86_64/x86_64.h"

#define LOAD_THREAD_POINTER "\x64\x48\x8b\x04\x25\0\0\0\0" // mov %fs:0, %rax
#define LOAD_ARGUMENT "\x48\x8d\x3d"                       // lea slot(%rip), %rdi

// A REX prefix, and the byte after REX2, hold the upper bits of ModRM's register. Those of its other field are two
// lower.
enum { REX_W = 0x48, REX_R = 0x04, REX2 = 0xd5, REX2_W = 0x08, REX2_R = 0x44 };

// The fields of these relocations are relative to the end of the instruction; an immediate is not.
static uint64_t immediate_offset(const Patch *patch, const Operands *operands) {
    return patch_thread_offset(patch, operands) + 4;
}

static void store_slot_distance(const Patch *patch, const Operands *operands, uint8_t *field, unsigned need) {
    x86_64_store_signed32(patch, operands, field,
                          patch_got_slot(patch, operands, need) - operands->here - (uint64_t)(field - operands->field));
}

// The lea of the general and module models, and the call after it: where they start, and their size together.
// The call is direct, or through the GOT, or, in the large code model, through a register.
static size_t find_call_sequence(const Patch *patch, const Operands *operands, uint8_t **start) {
    const ElfRela *relocation = operands->relocation, *call = relocation + 1;
    if (call == patch->relocations + patch->count)
        return 0;
    bool is_large = call->type == R_X86_64_PLTOFF64;
    unsigned before = relocation->type == R_X86_64_TLSGD && !is_large ? 4 : 3;
    uint64_t distance = call->offset - relocation->offset, after = distance + (is_large ? 13 : 4);
    bool is_known = is_large                             ? distance == 6
                    : relocation->type == R_X86_64_TLSGD ? distance == 8
                                                         : distance == 5 || distance == 6;
    if (!is_known || !patch_has_room(patch, relocation, before, (unsigned)after) ||
        memcmp(operands->field - before, before == 4 ? "\x66" LOAD_ARGUMENT : LOAD_ARGUMENT, before) != 0)
        return 0;
    *start = operands->field - before;
    return before + after;
}

static unsigned relax_call(const Patch *patch, const Operands *operands) {
    uint8_t *code;
    size_t size = find_call_sequence(patch, operands, &code);
    if (size == 0) {
        report_unexpected_code(patch->link, patch->section, operands->relocation);
        return 0;
    }
    const Str load = STR(LOAD_THREAD_POINTER);
    bool is_general = operands->relocation->type == R_X86_64_TLSGD;
    size_t used = load.size + (is_general ? 7 : 0);
    memcpy(code, load.data, load.size);
    memset(code + used, 0x66, size - used); // one long nop
    if (size > used)
        code[size - 1] = 0x90;
    if (is_general && is_import(operands->place->reach)) {
        memcpy(code + load.size, (uint8_t[]){REX_W, X86_OPCODE_ADD, 0x05}, 3); // add slot(%rip), %rax
        store_slot_distance(patch, operands, code + used - 4, NEEDS_TLS_OFFSET);
    } else if (is_general) {
        memcpy(code + load.size, (uint8_t[]){REX_W, X86_OPCODE_LEA, 0x80}, 3); // lea offset(%rax), %rax
        x86_64_store_signed32(patch, operands, code + used - 4, immediate_offset(patch, operands));
    }
    return 1;
}

// Both ask whether the instruction puts 64 bits from slot(%rip) in a register. `offset` bytes precede the field.
static bool is_rex_load(const uint8_t *field, uint64_t offset) {
    return offset >= 3 && (field[-3] & ~REX_R) == REX_W && x86_64_is_rip_relative(field);
}

static bool is_rex2_load(const uint8_t *field, uint64_t offset) {
    return offset >= 4 && field[-4] == REX2 && (field[-3] & ~REX2_R) == REX2_W && x86_64_is_rip_relative(field);
}

bool x86_64_can_relax_initial_tls(const uint8_t *field, uint64_t offset) {
    return is_rex_load(field, offset) && (field[-2] == X86_OPCODE_LOAD || field[-2] == X86_OPCODE_ADD);
}

// "mov, lea or add slot(%rip), %reg" becomes "mov or add $offset, %reg". The register moves to ModRM's other field.
static void use_immediate(const Patch *patch, const Operands *operands) {
    uint8_t *field = operands->field;
    uint8_t upper_bits = field[-3] & (operands->relocation->type == R_X86_64_CODE_4_GOTPC32_TLSDESC ? REX2_R : REX_R);
    field[-3] ^= upper_bits | upper_bits >> 2;
    field[-2] = field[-2] == X86_OPCODE_ADD ? 0x81 : 0xc7;
    field[-1] = 0xc0 | (field[-1] >> 3 & 7);
    x86_64_store_signed32(patch, operands, field, immediate_offset(patch, operands));
}

static void relocate_descriptor(const Patch *patch, const Operands *operands) {
    uint8_t *field = operands->field;
    uint64_t offset = operands->relocation->offset - patch->begin;
    bool is_load = operands->relocation->type == R_X86_64_GOTPC32_TLSDESC ? is_rex_load(field, offset)
                                                                          : is_rex2_load(field, offset);
    if (!relaxes_tls(patch->link)) {
        store_slot_distance(patch, operands, field, NEEDS_TLS_DESCRIPTOR);
    } else if (!is_load || field[-2] != X86_OPCODE_LEA) {
        report_unexpected_code(patch->link, patch->section, operands->relocation);
    } else if (is_import(operands->place->reach)) {
        field[-2] = X86_OPCODE_LOAD;
        store_slot_distance(patch, operands, field, NEEDS_TLS_OFFSET);
    } else {
        use_immediate(patch, operands);
    }
}

// Once the module model is relaxed, code adds these to the thread pointer.
static uint64_t module_offset(const Patch *patch, const Operands *operands) {
    bool is_relaxed = relaxes_tls(patch->link) && (patch->section->flags & SHF_EXECINSTR);
    return is_relaxed ? patch_thread_offset(patch, operands) : patch_module_offset(patch, operands);
}

unsigned x86_64_relocate_tls(const Patch *patch, const ElfRela *relocation) {
    Operands operands;
    if (!patch_operands(patch, relocation, &operands))
        return 0;
    uint8_t *field = operands.field;
    bool is_relaxed = relaxes_tls(patch->link);
    switch (relocation->type) {
    case R_X86_64_TLSGD:
        if (is_relaxed)
            return relax_call(patch, &operands);
        store_slot_distance(patch, &operands, field, NEEDS_TLS_PAIR);
        break;
    case R_X86_64_TLSLD:
        if (is_relaxed)
            return relax_call(patch, &operands);
        x86_64_store_signed32(patch, &operands, field,
                              patch_tls_module_slot(patch) + (uint64_t)relocation->addend - operands.here);
        break;
    case R_X86_64_GOTPC32_TLSDESC:
    case R_X86_64_CODE_4_GOTPC32_TLSDESC:
        relocate_descriptor(patch, &operands);
        break;
    case R_X86_64_TLSDESC_CALL:
        if (is_relaxed)
            store16(field, 0x9066); // nop
        break;
    case R_X86_64_GOTTPOFF:
    case R_X86_64_CODE_4_GOTTPOFF:
    case R_X86_64_CODE_5_GOTTPOFF:
    case R_X86_64_CODE_6_GOTTPOFF:
        if (is_relaxed && !is_import(operands.place->reach) && x86_64_can_bypass_got(patch->section, relocation))
            use_immediate(patch, &operands);
        else
            store_slot_distance(patch, &operands, field, NEEDS_TLS_OFFSET);
        break;
    case R_X86_64_DTPOFF32:
        x86_64_store_signed32(patch, &operands, field, module_offset(patch, &operands));
        break;
    case R_X86_64_DTPOFF64:
        store64(field, module_offset(patch, &operands));
        break;
    case R_X86_64_TPOFF32:
        x86_64_store_signed32(patch, &operands, field, patch_thread_offset(patch, &operands));
        break;
    case R_X86_64_TPOFF64:
        store64(field, patch_thread_offset(patch, &operands));
        break;
    default:
        report_unsupported(patch->link, patch->section, relocation);
    }
    return 0;
}
