// What a target needs to apply relocations. Its loop calls patch_operands, and switches on the type.
#pragma once

#include "layout/addresses.h"
#include "report/relocation_errors.h"

// Some relocations of one section, and where its bytes have been copied to.
typedef struct Patch {
    const Link *link;
    const InputSection *section;
    const ElfRela *relocations;
    uint32_t count;
    uint64_t begin, end; // the offsets in the input that were copied
    uint8_t *output;     // where `begin` went
    uint64_t address;    // of `begin`

    // Copies of what the loop reads most.
    const RelocationType *types;
    const uint32_t *ids;
    const Place *places;
    uint32_t type_count, symbol_count;
    uint64_t got, plt; // the addresses of slot 0 and of entry 0
    uint32_t plt_entry_size;
} Patch;

typedef struct {
    const ElfRela *relocation;
    uint8_t *field;
    uint64_t here;  // P
    uint64_t value; // S + A
    uint32_t id;
    const Place *place;
} Operands;

// Whether there are `before` bytes before the relocation's offset, and `after` from it on.
static ALWAYS_INLINE bool patch_has_room(const Patch *patch, const ElfRela *relocation, unsigned before,
                                         unsigned after) {
    uint64_t offset = relocation->offset - patch->begin;
    return offset >= before && range_fits(offset, after, patch->end - patch->begin);
}

// False, with the error reported, if the relocation is corrupt.
static ALWAYS_INLINE bool patch_check(const Patch *patch, const ElfRela *relocation) {
    if (LIKELY(relocation->type < patch->type_count && relocation->symbol < patch->symbol_count &&
               patch_has_room(patch, relocation, 0, patch->types[relocation->type].size)))
        return true;
    report_corrupt_relocation(patch->link, patch->section, relocation);
    return false;
}

// Likewise.
static ALWAYS_INLINE bool patch_operands(const Patch *patch, const ElfRela *relocation, Operands *operands) {
    if (!patch_check(patch, relocation))
        return false;
    uint32_t id = patch->ids[relocation->symbol];
    const Place *place = &patch->places[id];
    uint64_t offset = relocation->offset - patch->begin, value = place->address + (uint64_t)relocation->addend;
    if (UNLIKELY(place->reach == REACH_MERGED))
        value = selected_address(patch->link->bindings->symbols[id].section, value);
    *operands = (Operands){relocation, patch->output + offset, patch->address + offset, value, id, place};
    return true;
}

// Whether the symbol is undefined and weak, so that code which does not ask the loader takes it to be 0.
static ALWAYS_INLINE bool patch_is_absent(const Operands *operands) {
    return operands->place->reach == REACH_ZERO || operands->place->reach == REACH_IMPORT_WEAK;
}

// Where a branch goes: L + A if the symbol has a PLT entry, or else S + A.
static ALWAYS_INLINE uint64_t patch_call_target(const Patch *patch, const Operands *operands) {
    uint32_t entry = operands->place->plt;
    uint64_t through_plt =
        patch->plt + (uint64_t)(entry - 1) * patch->plt_entry_size + (uint64_t)operands->relocation->addend;
    return entry != 0 ? through_plt : operands->value;
}

// The address of the GOT slot that meets `need`, plus the addend.
static ALWAYS_INLINE uint64_t patch_got_slot(const Patch *patch, const Operands *operands, unsigned need) {
    uint32_t slot = need == NEEDS_GOT ? operands->place->got - 1 : got_slot(patch->link, operands->id, need);
    return patch->got + slot * sizeof(uint64_t) + (uint64_t)operands->relocation->addend;
}

static inline uint64_t patch_tls_module_slot(const Patch *patch) {
    return patch->got + patch->link->slots->tls_module_slot * sizeof(uint64_t);
}

static inline uint64_t patch_got_base(const Patch *patch) {
    return output_address(patch->link, patch->link->target->got_base_is_got_plt ? OUT_GOT_PLT : OUT_GOT);
}

// An undefined weak variable has no block, and so the offset 0.
static inline uint64_t patch_thread_offset(const Patch *patch, const Operands *operands) {
    return operands->place->reach == REACH_ZERO ? operands->value
                                                : operands->value - patch->link->layout->thread_pointer;
}

static inline uint64_t patch_module_offset(const Patch *patch, const Operands *operands) {
    return operands->value - patch->link->layout->tls.address - (uint64_t)patch->link->target->tls_module_bias;
}

// Reports the value unless lowest <= value <= highest.
static ALWAYS_INLINE void patch_check_range(const Patch *patch, const Operands *operands, uint64_t value,
                                            int64_t lowest, int64_t highest) {
    if (UNLIKELY(value - (uint64_t)lowest > (uint64_t)highest - (uint64_t)lowest))
        report_out_of_range(patch->link, patch->section, operands->relocation, (int64_t)value, lowest, highest);
}

static ALWAYS_INLINE void patch_check_signed(const Patch *patch, const Operands *operands, uint64_t value,
                                             unsigned bits) {
    patch_check_range(patch, operands, value, -((int64_t)1 << (bits - 1)), ((int64_t)1 << (bits - 1)) - 1);
}

static ALWAYS_INLINE void patch_check_alignment(const Patch *patch, const Operands *operands, uint64_t value,
                                                unsigned alignment) {
    if (UNLIKELY(value & (alignment - 1)))
        report_misaligned(patch->link, patch->section, operands->relocation, value, alignment);
}

// The size of the symbol, which for an import is in its library.
uint64_t patch_symbol_size(const Patch *patch, const Operands *operands);
