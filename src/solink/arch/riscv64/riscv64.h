// RISC-V with 64-bit registers, by its ELF psABI.
#pragma once

#include "output/patch.h"
#include "synthetic/properties.h"

// Newer than some <elf.h>.
#define R_RISCV_GOT32_PCREL 41
#define R_RISCV_PLT32 59
#define R_RISCV_SET_ULEB128 60
#define R_RISCV_SUB_ULEB128 61
#define R_RISCV_TLSDESC 12
#define R_RISCV_TLSDESC_HI20 62
#define R_RISCV_TLSDESC_LOAD_LO12 63
#define R_RISCV_TLSDESC_ADD_LO12 64
#define R_RISCV_TLSDESC_CALL 65

enum { RV_ZERO = 0, RV_GP = 3, RV_TP = 4, RV_T0 = 5, RV_T1 = 6, RV_T2 = 7, RV_A0 = 10, RV_T3 = 28 };

// Instructions, with zeros for their operands.
enum {
    RV_ADDI = 0x13,
    RV_NOP = RV_ADDI,
    RV_AUIPC = 0x17,
    RV_LUI = 0x37,
    RV_JALR = 0x67,
    RV_JAL = 0x6f,
    RV_LD = 0x3003,
    RV_SRLI = 0x5013,
    RV_SUB = 0x40000033,
    RV_C_NOP = 0x0001,
    RV_C_J = 0xa001,
};

// relocate.c
void riscv64_relocate(const Patch *patch);

// relax.c
void riscv64_choose_cuts(Cutter *cutter);
uint32_t riscv64_shortened_type(uint32_t type, uint64_t size);
bool riscv64_may_use_global_pointer(const Link *link);

// abi.c and attributes.c: both report objects that cannot be linked together.
uint32_t riscv64_merge_header_flags(const Link *link);
void riscv64_merge_attributes(const Link *link, Properties *properties);

// Whether the object allows the linker to change this relocation's instruction. `end` is that of its list.
static inline bool riscv64_is_relaxable(const ElfRela *relocation, const ElfRela *end) {
    return relocation + 1 < end && relocation[1].type == R_RISCV_RELAX && relocation[1].offset == relocation->offset;
}

static inline uint32_t riscv64_rd(uint32_t instruction) {
    return bit_field(instruction, 11, 7);
}

static inline uint32_t riscv64_rs1(uint32_t instruction) {
    return bit_field(instruction, 19, 15);
}

// Whether an upper half and a lower half can add up to the value.
static inline bool riscv64_fits_halves(uint64_t value) {
    return fits_signed(value + 0x800, 32);
}

// The upper 20 bits of a value, rounded so that adding its lower 12, which are signed, makes it whole.
static inline uint32_t riscv64_u_type(uint32_t opcode, uint32_t rd, uint64_t value) {
    return opcode | rd << 7 | bit_field(value + 0x800, 31, 12) << 12;
}

static inline uint32_t riscv64_i_type(uint32_t opcode, uint32_t rd, uint32_t rs1, uint64_t value) {
    return opcode | rd << 7 | rs1 << 15 | bit_field(value, 11, 0) << 20;
}
