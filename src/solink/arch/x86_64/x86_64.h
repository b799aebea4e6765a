// x86-64, by its psABI.
#pragma once

#include "output/patch.h"

// Newer than some <elf.h>. These are for APX instructions, which start 4, 5 or 6 bytes before the field.
#define R_X86_64_CODE_4_GOTPCRELX 43
#define R_X86_64_CODE_4_GOTTPOFF 44
#define R_X86_64_CODE_4_GOTPC32_TLSDESC 45
#define R_X86_64_CODE_5_GOTPCRELX 46
#define R_X86_64_CODE_5_GOTTPOFF 47
#define R_X86_64_CODE_6_GOTPCRELX 49
#define R_X86_64_CODE_6_GOTTPOFF 50

enum { X86_OPCODE_ADD = 0x03, X86_OPCODE_LOAD = 0x8b, X86_OPCODE_LEA = 0x8d };

// relocate.c
bool x86_64_can_bypass_got(const InputSection *section, const ElfRela *relocation);
void x86_64_relocate(const Patch *shared);

// tls.c: returns how many of the following relocations it has made void.
unsigned x86_64_relocate_tls(const Patch *patch, const ElfRela *relocation);
bool x86_64_can_relax_initial_tls(const uint8_t *field, uint64_t offset);

// For the 32-bit field of a memory operand, which follows the opcode and the ModRM byte.
static inline bool x86_64_is_rip_relative(const uint8_t *field) {
    return (field[-1] & 0xc7) == 0x05;
}

static ALWAYS_INLINE void x86_64_store_signed32(const Patch *patch, const Operands *operands, uint8_t *field,
                                                uint64_t value) {
    patch_check_range(patch, operands, value, INT32_MIN, INT32_MAX);
    store32(field, value);
}
