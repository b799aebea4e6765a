// Every static relocation, as the ABI's tables give it:
//
//     X(name, use, what it refers to, what that is measured from, field, lowest bit, check, bits of the check)
//
// Range checks are on the whole value, before its low bits are dropped.
#pragma once

#define R_AARCH64_PLT32 314
#define R_AARCH64_GOTPCREL32 315

// One for each size of access, whose offsets are scaled by it.
#define AARCH64_ACCESSES(X, before, after, use, referent, check)        \
    X(before##LDST8_##after, use, referent, ZERO, LOW12, 0, check, 12)  \
    X(before##LDST16_##after, use, referent, ZERO, LOW12, 1, check, 12) \
    X(before##LDST32_##after, use, referent, ZERO, LOW12, 2, check, 12) \
    X(before##LDST64_##after, use, referent, ZERO, LOW12, 3, check, 12) \
    X(before##LDST128_##after, use, referent, ZERO, LOW12, 4, check, 12)

// An offset from the thread pointer, or within the module's block.
#define AARCH64_TLS_OFFSETS(X, model, base, use, referent)                     \
    X(model##_MOVW_##base##_G2, use, referent, ZERO, MOVNZ, 32, SIGNED, 49)    \
    X(model##_MOVW_##base##_G1, use, referent, ZERO, MOVNZ, 16, SIGNED, 33)    \
    X(model##_MOVW_##base##_G1_NC, use, referent, ZERO, MOVK, 16, NONE, 0)     \
    X(model##_MOVW_##base##_G0, use, referent, ZERO, MOVNZ, 0, SIGNED, 17)     \
    X(model##_MOVW_##base##_G0_NC, use, referent, ZERO, MOVK, 0, NONE, 0)      \
    X(model##_ADD_##base##_HI12, use, referent, ZERO, IMM12, 12, UNSIGNED, 24) \
    X(model##_ADD_##base##_LO12, use, referent, ZERO, LOW12, 0, UNSIGNED, 12)  \
    X(model##_ADD_##base##_LO12_NC, use, referent, ZERO, LOW12, 0, NONE, 0)    \
    AARCH64_ACCESSES(X, model##_, base##_LO12, use, referent, UNSIGNED)        \
    AARCH64_ACCESSES(X, model##_, base##_LO12_NC, use, referent, NONE)

// The address of the argument of __tls_get_addr.
#define AARCH64_TLS_ARGUMENTS(X, model, use, referent)                   \
    X(model##_ADR_PREL21, use, referent, HERE, ADR, 0, SIGNED, 21)       \
    X(model##_ADR_PAGE21, use, referent, HERE_PAGE, ADR, 12, SIGNED, 33) \
    X(model##_ADD_LO12_NC, use, referent, ZERO, LOW12, 0, NONE, 0)       \
    X(model##_MOVW_G1, use, referent, GOT, MOVNZ, 16, SIGNED, 33)        \
    X(model##_MOVW_G0_NC, use, referent, GOT, MOVK, 0, NONE, 0)

// The offset within a page stays the same wherever the output is loaded, so it counts as relative.
#define AARCH64_RELOCATIONS(X)                                                             \
    X(NONE, NOTHING, SYMBOL, ZERO, NONE, 0, NONE, 0)                                       \
    X(ABS64, WORD, SYMBOL, ZERO, DATA64, 0, NONE, 0)                                       \
    X(ABS32, ABSOLUTE, SYMBOL, ZERO, DATA32, 0, EITHER, 32)                                \
    X(ABS16, ABSOLUTE, SYMBOL, ZERO, DATA16, 0, EITHER, 16)                                \
    X(PREL64, RELATIVE, SYMBOL, HERE, DATA64, 0, NONE, 0)                                  \
    X(PREL32, RELATIVE, SYMBOL, HERE, DATA32, 0, EITHER, 32)                               \
    X(PREL16, RELATIVE, SYMBOL, HERE, DATA16, 0, EITHER, 16)                               \
    X(PLT32, CALL, FUNCTION, HERE, DATA32, 0, SIGNED, 32)                                  \
    X(MOVW_UABS_G0, ABSOLUTE, SYMBOL, ZERO, MOVK, 0, UNSIGNED, 16)                         \
    X(MOVW_UABS_G0_NC, ABSOLUTE, SYMBOL, ZERO, MOVK, 0, NONE, 0)                           \
    X(MOVW_UABS_G1, ABSOLUTE, SYMBOL, ZERO, MOVK, 16, UNSIGNED, 32)                        \
    X(MOVW_UABS_G1_NC, ABSOLUTE, SYMBOL, ZERO, MOVK, 16, NONE, 0)                          \
    X(MOVW_UABS_G2, ABSOLUTE, SYMBOL, ZERO, MOVK, 32, UNSIGNED, 48)                        \
    X(MOVW_UABS_G2_NC, ABSOLUTE, SYMBOL, ZERO, MOVK, 32, NONE, 0)                          \
    X(MOVW_UABS_G3, ABSOLUTE, SYMBOL, ZERO, MOVK, 48, NONE, 0)                             \
    X(MOVW_SABS_G0, ABSOLUTE, SYMBOL, ZERO, MOVNZ, 0, SIGNED, 17)                          \
    X(MOVW_SABS_G1, ABSOLUTE, SYMBOL, ZERO, MOVNZ, 16, SIGNED, 33)                         \
    X(MOVW_SABS_G2, ABSOLUTE, SYMBOL, ZERO, MOVNZ, 32, SIGNED, 49)                         \
    X(MOVW_PREL_G0, RELATIVE, SYMBOL, HERE, MOVNZ, 0, SIGNED, 17)                          \
    X(MOVW_PREL_G0_NC, RELATIVE, SYMBOL, HERE, MOVK, 0, NONE, 0)                           \
    X(MOVW_PREL_G1, RELATIVE, SYMBOL, HERE, MOVNZ, 16, SIGNED, 33)                         \
    X(MOVW_PREL_G1_NC, RELATIVE, SYMBOL, HERE, MOVK, 16, NONE, 0)                          \
    X(MOVW_PREL_G2, RELATIVE, SYMBOL, HERE, MOVNZ, 32, SIGNED, 49)                         \
    X(MOVW_PREL_G2_NC, RELATIVE, SYMBOL, HERE, MOVK, 32, NONE, 0)                          \
    X(MOVW_PREL_G3, RELATIVE, SYMBOL, HERE, MOVNZ, 48, NONE, 0)                            \
    X(LD_PREL_LO19, RELATIVE, SYMBOL, HERE, IMM19, 2, SIGNED, 21)                          \
    X(ADR_PREL_LO21, RELATIVE, SYMBOL, HERE, ADR, 0, SIGNED, 21)                           \
    X(ADR_PREL_PG_HI21, RELATIVE, SYMBOL, HERE_PAGE, ADR, 12, SIGNED, 33)                  \
    X(ADR_PREL_PG_HI21_NC, RELATIVE, SYMBOL, HERE_PAGE, ADR, 12, NONE, 0)                  \
    X(ADD_ABS_LO12_NC, RELATIVE, SYMBOL, ZERO, LOW12, 0, NONE, 0)                          \
    AARCH64_ACCESSES(X, , ABS_LO12_NC, RELATIVE, SYMBOL, NONE)                             \
    X(TSTBR14, CALL, BRANCH, HERE, IMM14, 2, SIGNED, 16)                                   \
    X(CONDBR19, CALL, BRANCH, HERE, IMM19, 2, SIGNED, 21)                                  \
    X(JUMP26, CALL, LONG_BRANCH, HERE, IMM26, 2, SIGNED, 28)                               \
    X(CALL26, CALL, LONG_BRANCH, HERE, IMM26, 2, SIGNED, 28)                               \
    X(MOVW_GOTOFF_G0, GOT, GOT_SLOT, GOT, MOVNZ, 0, SIGNED, 17)                            \
    X(MOVW_GOTOFF_G0_NC, GOT, GOT_SLOT, GOT, MOVK, 0, NONE, 0)                             \
    X(MOVW_GOTOFF_G1, GOT, GOT_SLOT, GOT, MOVNZ, 16, SIGNED, 33)                           \
    X(MOVW_GOTOFF_G1_NC, GOT, GOT_SLOT, GOT, MOVK, 16, NONE, 0)                            \
    X(MOVW_GOTOFF_G2, GOT, GOT_SLOT, GOT, MOVNZ, 32, SIGNED, 49)                           \
    X(MOVW_GOTOFF_G2_NC, GOT, GOT_SLOT, GOT, MOVK, 32, NONE, 0)                            \
    X(MOVW_GOTOFF_G3, GOT, GOT_SLOT, GOT, MOVNZ, 48, NONE, 0)                              \
    X(GOTREL64, RELATIVE, SYMBOL, GOT, DATA64, 0, NONE, 0)                                 \
    X(GOTREL32, RELATIVE, SYMBOL, GOT, DATA32, 0, SIGNED, 32)                              \
    X(GOTPCREL32, GOT, GOT_SLOT, HERE, DATA32, 0, SIGNED, 32)                              \
    X(GOT_LD_PREL19, GOT, GOT_SLOT, HERE, IMM19, 2, SIGNED, 21)                            \
    X(LD64_GOTOFF_LO15, GOT, GOT_SLOT, GOT, IMM12, 3, UNSIGNED, 15)                        \
    X(LD64_GOTPAGE_LO15, GOT, GOT_SLOT, GOT_PAGE, IMM12, 3, UNSIGNED, 15)                  \
    X(ADR_GOT_PAGE, GOT, GOT_SLOT, HERE_PAGE, ADR, 12, SIGNED, 33)                         \
    X(LD64_GOT_LO12_NC, GOT, GOT_SLOT, ZERO, LOW12, 3, NONE, 0)                            \
    AARCH64_TLS_ARGUMENTS(X, TLSGD, TLS_GENERAL, TLS_PAIR)                                 \
    AARCH64_TLS_ARGUMENTS(X, TLSLD, TLS_MODULE, MODULE_PAIR)                               \
    X(TLSLD_LD_PREL19, TLS_MODULE, MODULE_PAIR, HERE, IMM19, 2, SIGNED, 21)                \
    AARCH64_TLS_OFFSETS(X, TLSLD, DTPREL, TLS_MODULE_OFFSET, MODULE_OFFSET)                \
    X(TLS_DTPREL, TLS_MODULE_OFFSET, MODULE_OFFSET, ZERO, DATA64, 0, NONE, 0)              \
    AARCH64_TLS_OFFSETS(X, TLSLE, TPREL, TLS_LOCAL, THREAD_OFFSET)                         \
    X(TLSIE_MOVW_GOTTPREL_G1, TLS_INITIAL, OFFSET_SLOT, GOT, MOVNZ, 16, SIGNED, 33)        \
    X(TLSIE_MOVW_GOTTPREL_G0_NC, TLS_INITIAL, OFFSET_SLOT, GOT, MOVK, 0, NONE, 0)          \
    X(TLSIE_ADR_GOTTPREL_PAGE21, TLS_INITIAL, OFFSET_SLOT, HERE_PAGE, ADR, 12, SIGNED, 33) \
    X(TLSIE_LD64_GOTTPREL_LO12_NC, TLS_INITIAL, OFFSET_SLOT, ZERO, LOW12, 3, NONE, 0)      \
    X(TLSIE_LD_GOTTPREL_PREL19, TLS_INITIAL, OFFSET_SLOT, HERE, IMM19, 2, SIGNED, 21)      \
    X(TLSDESC_LD_PREL19, TLS_DESCRIPTOR, DESCRIPTOR, HERE, IMM19, 2, SIGNED, 21)           \
    X(TLSDESC_ADR_PREL21, TLS_DESCRIPTOR, DESCRIPTOR, HERE, ADR, 0, SIGNED, 21)            \
    X(TLSDESC_ADR_PAGE21, TLS_DESCRIPTOR, DESCRIPTOR, HERE_PAGE, ADR, 12, SIGNED, 33)      \
    X(TLSDESC_LD64_LO12, TLS_DESCRIPTOR, DESCRIPTOR, ZERO, LOW12, 3, NONE, 0)              \
    X(TLSDESC_ADD_LO12, TLS_DESCRIPTOR, DESCRIPTOR, ZERO, LOW12, 0, NONE, 0)               \
    X(TLSDESC_OFF_G1, TLS_DESCRIPTOR, DESCRIPTOR, GOT, MOVNZ, 16, SIGNED, 33)              \
    X(TLSDESC_OFF_G0_NC, TLS_DESCRIPTOR, DESCRIPTOR, GOT, MOVK, 0, NONE, 0)                \
    X(TLSDESC_LDR, TLS_DESCRIPTOR, DESCRIPTOR, ZERO, MARK, 0, NONE, 0)                     \
    X(TLSDESC_ADD, TLS_DESCRIPTOR, DESCRIPTOR, ZERO, MARK, 0, NONE, 0)                     \
    X(TLSDESC_CALL, TLS_DESCRIPTOR, DESCRIPTOR, ZERO, MARK, 0, NONE, 0)
