// AArch64, by "ELF for the Arm 64-bit Architecture" and "System V ABI for the Arm 64-bit Architecture".
#pragma once

#include "layout/thunks.h"
#include "output/patch.h"

// Instructions, with zeros for their operands.
#define A64_NOP 0xd503201fU
#define A64_BTI_C 0xd503245fU
#define A64_B 0x14000000U
#define A64_ADRP 0x90000000U
#define A64_ADD 0x91000000U // of an immediate
#define A64_LDR 0xf9400000U // at an unsigned offset
#define A64_LDR_LITERAL 0x58000000U
#define A64_BR 0xd61f0000U
#define A64_MOVN 0x92800000U
#define A64_MOVZ 0xd2800000U
#define A64_MOVK 0xf2800000U
#define A64_SHIFT_16 (1U << 21) // of the immediate of those three
#define A64_SHIFT_32 (2U << 21)

enum {
    A64_INSTRUCTION_SIZE = 4,
    A64_PAGE_SIZE = 4096,
    A64_IP0 = 16, // the registers that any call may lose to the linker's code
    A64_IP1 = 17,
    A64_RELOCATION_COUNT = R_AARCH64_TLS_DTPREL + 1,
};

// relocate.c
extern const RelocationType aarch64_relocation_types[A64_RELOCATION_COUNT];
bool aarch64_can_bypass_got(const InputSection *section, const ElfRela *relocation);
void aarch64_relocate(const Patch *shared);

// errata.c
void aarch64_find_errata(const Link *link, uint32_t object, ThunkRequests *requests);

static inline uint64_t aarch64_page(uint64_t address) {
    return address & -(uint64_t)A64_PAGE_SIZE;
}

// The register that an instruction writes or stores, and the one that it reads first.
static inline uint32_t aarch64_rd(uint32_t instruction) {
    return bit_field(instruction, 4, 0);
}

static inline uint32_t aarch64_rn(uint32_t instruction) {
    return bit_field(instruction, 9, 5);
}

// The immediate of ADR and ADRP, which is in two parts.
static inline uint32_t aarch64_adr_immediate(uint64_t value) {
    return bit_field(value, 1, 0) << 29 | bit_field(value, 20, 2) << 5;
}
