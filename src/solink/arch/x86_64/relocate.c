#include "arch/x86_64/x86_64.h"

enum { OPCODE_INDIRECT = 0xff, MODRM_CALL = 0x15, MODRM_JUMP = 0x25 };

// The opcode and the ModRM byte stand just before the field. Another addend would load only a part of the slot.
static bool can_compute_address(const uint8_t *field, const ElfRela *relocation) {
    if (relocation->offset < 2 || relocation->addend != -4)
        return false;
    if (field[-2] == X86_OPCODE_LOAD)
        return x86_64_is_rip_relative(field);
    return relocation->type == R_X86_64_GOTPCRELX && field[-2] == OPCODE_INDIRECT &&
           (field[-1] == MODRM_CALL || field[-1] == MODRM_JUMP);
}

bool x86_64_can_bypass_got(const InputSection *section, const ElfRela *relocation) {
    if (section->kind != SECTION_PLAIN || !(section->flags & SHF_EXECINSTR) ||
        !range_fits(relocation->offset, 4, section->size))
        return false;
    const uint8_t *field = section->data + relocation->offset;
    switch (relocation->type) {
    case R_X86_64_GOTTPOFF:
        return x86_64_can_relax_initial_tls(field, relocation->offset);
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
    case R_X86_64_CODE_4_GOTPCRELX:
        return can_compute_address(field, relocation);
    default:
        return false;
    }
}

static void bypass_got(uint8_t *field) {
    if (field[-2] == X86_OPCODE_LOAD)
        field[-2] = X86_OPCODE_LEA;
    else
        store16(field - 2, field[-1] == MODRM_CALL ? 0xe867 : 0xe990); // addr32 call, or nop; jmp
}

static void load_from_got(const Patch *patch, const Operands *operands) {
    uint64_t destination = operands->value;
    if (operands->place->reach == REACH_LOCAL && patch->link->needs->may_bypass_got &&
        x86_64_can_bypass_got(patch->section, operands->relocation))
        bypass_got(operands->field);
    else
        destination = patch_got_slot(patch, operands, NEEDS_GOT);
    x86_64_store_signed32(patch, operands, operands->field, destination - operands->here);
}

// A narrow field may hold a signed value or an unsigned one.
static void store_narrow(const Patch *patch, const Operands *operands, uint64_t value) {
    unsigned size = patch->types[operands->relocation->type].size;
    patch_check_range(patch, operands, value, -((int64_t)1 << (8 * size - 1)), ((int64_t)1 << 8 * size) - 1);
    memcpy(operands->field, &value, size);
}

static void store_narrow_distance(const Patch *patch, const Operands *operands, uint64_t distance) {
    unsigned size = patch->types[operands->relocation->type].size;
    patch_check_signed(patch, operands, distance, 8 * size);
    memcpy(operands->field, &distance, size);
}

// Returns how many of the following relocations it has made void.
static __attribute__((noinline)) unsigned relocate_uncommon(const Patch *patch, const ElfRela *relocation) {
    Operands operands;
    if (!patch_operands(patch, relocation, &operands))
        return 0;
    uint8_t *field = operands.field;
    uint64_t value = operands.value, here = operands.here, addend = (uint64_t)relocation->addend;
    switch (relocation->type) {
    case R_X86_64_NONE:
        break;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
    case R_X86_64_CODE_4_GOTPCRELX:
    case R_X86_64_CODE_5_GOTPCRELX:
    case R_X86_64_CODE_6_GOTPCRELX:
        load_from_got(patch, &operands);
        break;
    case R_X86_64_32:
        patch_check_range(patch, &operands, value, 0, UINT32_MAX);
        store32(field, value);
        break;
    case R_X86_64_32S:
        x86_64_store_signed32(patch, &operands, field, value);
        break;
    case R_X86_64_16:
    case R_X86_64_8:
        store_narrow(patch, &operands, value);
        break;
    case R_X86_64_PC16:
    case R_X86_64_PC8:
        store_narrow_distance(patch, &operands, value - here);
        break;
    case R_X86_64_PC64:
        store64(field, value - here);
        break;
    case R_X86_64_SIZE32:
        store_narrow(patch, &operands, patch_symbol_size(patch, &operands) + addend);
        break;
    case R_X86_64_SIZE64:
        store64(field, patch_symbol_size(patch, &operands) + addend);
        break;
    case R_X86_64_PLTOFF64:
        store64(field, patch_call_target(patch, &operands) - patch_got_base(patch));
        break;
    case R_X86_64_GOT32:
        x86_64_store_signed32(patch, &operands, field,
                              patch_got_slot(patch, &operands, NEEDS_GOT) - patch_got_base(patch));
        break;
    case R_X86_64_GOT64:
    case R_X86_64_GOTPLT64:
        store64(field, patch_got_slot(patch, &operands, NEEDS_GOT) - patch_got_base(patch));
        break;
    case R_X86_64_GOTPCREL64:
        store64(field, patch_got_slot(patch, &operands, NEEDS_GOT) - here);
        break;
    case R_X86_64_GOTOFF64:
        store64(field, value - patch_got_base(patch));
        break;
    case R_X86_64_GOTPC32:
        x86_64_store_signed32(patch, &operands, field, patch_got_base(patch) + addend - here);
        break;
    case R_X86_64_GOTPC64:
        store64(field, patch_got_base(patch) + addend - here);
        break;
    default:
        return x86_64_relocate_tls(patch, relocation);
    }
    return 0;
}

// No distance leads to address 0 from code that can be loaded anywhere. Like GNU ld, this lets data pass.
static COLD void check_distance_to_absent(const Link *link, const InputSection *section, const ElfRela *relocation,
                                          uint32_t id) {
    const Symbol *symbol = &link->resolution->symbols[link->bindings->symbols[id].name];
    if (is_position_independent(link->options) && (section->flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC &&
        !(symbol->flags & SYMBOL_USED_STRONGLY))
        report_not_pic(link, section, relocation, id);
}

// R_X86_64_PC32 can share the way of a call, since a PLT entry stands as the address of each function that it names.
// Only an undefined weak one keeps the address 0.
static ALWAYS_INLINE uint64_t relative_destination(const Patch *patch, const Operands *operands) {
    if (LIKELY(!patch_is_absent(operands)) || operands->relocation->type != R_X86_64_PC32)
        return patch_call_target(patch, operands);
    check_distance_to_absent(patch->link, patch->section, operands->relocation, operands->id);
    return operands->value;
}

// Calls, distances and pointers are nineteen in twenty of all relocations.
void x86_64_relocate(const Patch *shared) {
    const Patch patch = *shared; // a copy that stores through byte pointers cannot change, so it stays in registers
    for (const ElfRela *relocation = patch.relocations, *end = relocation + patch.count; relocation < end;
         relocation++) {
        uint32_t type = relocation->type;
        Operands operands;
        if (type >= 32 || !((1U << R_X86_64_PLT32 | 1U << R_X86_64_PC32 | 1U << R_X86_64_64) >> type & 1))
            relocation += relocate_uncommon(shared, relocation);
        else if (!patch_operands(&patch, relocation, &operands))
            return;
        else if (type == R_X86_64_64)
            store64(operands.field, operands.value);
        else
            x86_64_store_signed32(&patch, &operands, operands.field,
                                  relative_destination(&patch, &operands) - operands.here);
    }
}
