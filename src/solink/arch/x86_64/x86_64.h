// x86-64, by its psABI.
#pragma once

#include "output/patch.h"

// relocate.c
bool x86_64_can_bypass_got(const InputSection *section, const ElfRela *relocation);
void x86_64_relocate(const Patch *shared);

// tls.c: returns how many of the following relocations it has made void.
unsigned x86_64_relocate_tls(const Patch *patch, const ElfRela *relocation);
bool x86_64_can_relax_initial_tls(const uint8_t *field, uint64_t offset);

static ALWAYS_INLINE void x86_64_store_signed32(const Patch *patch, const Operands *operands, uint8_t *field,
                                                uint64_t value) {
    patch_check_range(patch, operands, value, INT32_MIN, INT32_MAX);
    store32(field, value);
}
