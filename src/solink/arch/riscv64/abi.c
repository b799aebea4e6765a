// The flags of the ELF header: the calling convention, which all code must share, and what it needs of the CPU.
#include "arch/riscv64/riscv64.h"

#include "diag.h"

enum { CONVENTION_FLAGS = EF_RISCV_FLOAT_ABI | EF_RISCV_RVE };

static const char *convention_name(uint32_t flags) {
    static const char names[][6] = {"lp64", "lp64f", "lp64d", "lp64q"};
    return flags & EF_RISCV_RVE ? "lp64e" : names[(flags & EF_RISCV_FLOAT_ABI) >> 1];
}

static bool has_code(const ObjectSections *sections) {
    FOR_EACH (section, *sections)
        if ((section->flags & SHF_EXECINSTR) && section->size != 0)
            return true;
    return false;
}

static void check_convention(const Unit **first, const Unit *unit) {
    if (!*first)
        *first = unit;
    uint32_t flags = unit->elf.header.flags, expected = (*first)->elf.header.flags;
    if ((flags ^ expected) & CONVENTION_FLAGS)
        diag_error("%s: its ABI is %s, but that of %s is %s\n  compile both with the same -mabi", unit_name(unit),
                   convention_name(flags), unit_name(*first), convention_name(expected));
}

// The loader checks even a library without code.
static uint32_t default_convention(const Options *options) {
    const char *emulation = options->inputs.emulation ? options->inputs.emulation : "";
    return ends_with(emulation, "_lp64")    ? EF_RISCV_FLOAT_ABI_SOFT
           : ends_with(emulation, "_lp64f") ? EF_RISCV_FLOAT_ABI_SINGLE
                                            : EF_RISCV_FLOAT_ABI_DOUBLE;
}

// An object without code has no convention, whatever its flags say: objcopy and -b binary leave them zero.
uint32_t riscv64_merge_header_flags(const Link *link) {
    const Resolution *resolution = link->resolution;
    const Unit *first = NULL;
    uint32_t needs = 0;
    for (size_t i = 0; i < resolution->objects.count; i++) {
        if (has_code(&link->sections->of[i])) {
            check_convention(&first, object_unit(resolution, i));
            needs |= object_unit(resolution, i)->elf.header.flags & (EF_RISCV_RVC | EF_RISCV_TSO);
        }
    }
    FOR_EACH (library, resolution->libraries)
        if (library->state == LIBRARY_NEEDED)
            check_convention(&first, library->unit);
    return needs | (first ? first->elf.header.flags & CONVENTION_FLAGS : default_convention(link->options));
}
