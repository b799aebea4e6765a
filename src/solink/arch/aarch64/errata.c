// Two errata of the Cortex-A53. In each, the last instruction of a sequence takes a detour. A needless detour is
// harmless, so the tests err on that side.
//
// 835769: a 64-bit multiply-accumulate may be wrong if it comes straight after a load or store.
//
// 843419: a load or store may use a wrong address after
//  1. an ADRP that writes Xn, in one of the last two words of a page,
//  2. a load or store that does not write Xn, and
//  3. perhaps one more instruction, which is not a branch,
// if it is at an unsigned offset from Xn.
#include "arch/aarch64/aarch64.h"

#include "sort.h"

enum { FIRST_RISKY_OFFSET = A64_PAGE_SIZE - 2 * A64_INSTRUCTION_SIZE, OFFSET_BITS = 38 };

typedef VECTOR(uint64_t) Offsets;

static bool is_adrp(uint32_t instruction) {
    return (instruction & 0x9f000000) == A64_ADRP;
}

static bool is_load_or_store(uint32_t instruction) {
    return (instruction & 0x0a000000) == 0x08000000;
}

static bool has_unsigned_offset(uint32_t instruction) {
    return (instruction & 0x3b000000) == 0x39000000;
}

// As after an ADRP of the GOT, which is by far the commonest near miss.
static bool loads_into(uint32_t instruction, uint32_t target) {
    return (instruction & 0x3fc00000) == 0x39400000 && aarch64_rd(instruction) == target;
}

static bool is_branch(uint32_t instruction) {
    return (instruction & 0x7c000000) == 0x14000000 || (instruction & 0x7c000000) == 0x34000000 ||
           (instruction & 0xfe000000) == 0x54000000 || (instruction & 0xfe000000) == 0xd6000000;
}

// The offset of the last instruction of a sequence that starts at `offset`, or 0.
static uint64_t find_sequence(const InputSection *section, uint64_t offset) {
    uint32_t words[4] = {0};
    if (!range_fits(offset, 3 * sizeof *words, section->size) || !is_adrp(load32(section->data + offset)))
        return 0;
    memcpy(words, section->data + offset, min_u64(sizeof words, section->size - offset) & ~(uint64_t)3);
    uint32_t base = aarch64_rd(words[0]);
    if (!is_load_or_store(words[1]) || loads_into(words[1], base))
        return 0;
    for (unsigned i = 2; i < COUNT_OF(words) && !is_branch(words[i]); i++)
        if (has_unsigned_offset(words[i]) && aarch64_rn(words[i]) == base)
            return offset + i * sizeof *words;
    return 0;
}

static void find_843419(const InputSection *section, Offsets *found) {
    // Before the section's start, the offset wraps around, and is out of its bounds.
    for (uint64_t risky = aarch64_page(section->address) + FIRST_RISKY_OFFSET; risky < section->address + section->size;
         risky += A64_PAGE_SIZE) {
        uint64_t last = find_sequence(section, risky - section->address);
        if (last == 0)
            last = find_sequence(section, risky + A64_INSTRUCTION_SIZE - section->address);
        if (last != 0)
            PUSH(*found, last);
    }
}

// MADD, MSUB and their widening forms, unless they add the zero register.
static bool is_multiply_accumulate(uint32_t instruction) {
    uint32_t form = bit_field(instruction, 23, 21);
    return instruction >> 24 == 0x9b && (form == 0 || form == 1 || form == 5) && bit_field(instruction, 14, 10) != 31;
}

static void find_835769(const InputSection *section, Offsets *found) {
    for (uint64_t at = A64_INSTRUCTION_SIZE; range_fits(at, A64_INSTRUCTION_SIZE, section->size);
         at += A64_INSTRUCTION_SIZE)
        if (is_multiply_accumulate(load32(section->data + at)) &&
            is_load_or_store(load32(section->data + at - A64_INSTRUCTION_SIZE)))
            PUSH(*found, at);
}

// The symbols $x and $d say where code and data start. Each becomes its section, its offset and a bit for data.
static uint64_t mapping_key(uint64_t section, uint64_t offset, bool is_data) {
    return (section << OFFSET_BITS | min_u64(offset, ((uint64_t)1 << OFFSET_BITS) - 1)) << 1 | is_data;
}

static Offsets read_mapping(const Unit *unit) {
    Offsets mapping = {0};
    PUSH(mapping, 0);
    for (uint32_t i = 1; i < unit->symbols.first_global; i++) {
        const char *name = unit->symbols.names.data + unit->symbols.items[i].name;
        if (name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (name[2] == '\0' || name[2] == '.'))
            PUSH(mapping,
                 mapping_key(elf_symbol_section(&unit->symbols, i), unit->symbols.items[i].value, name[1] == 'd'));
    }
    radix_sort(mapping.items, mapping.count, 1);
    return mapping;
}

static bool is_data(const Offsets *mapping, const InputSection *section, uint64_t offset) {
    uint64_t next = mapping_key(section->index, offset + 1, false);
    uint64_t last = mapping->items[lower_bound(mapping->items, mapping->count, next) - 1];
    return last >= mapping_key(section->index, 0, false) && (last & 1);
}

static void request_detours(const InputSection *section, const Offsets *mapping, Offsets *found,
                            ThunkRequests *requests) {
    size_t first = requests->count, count = 0;
    radix_sort(found->items, found->count, 0);
    FOR_EACH (offset, *found) {
        if (!is_data(mapping, section, *offset)) {
            found->items[count++] = *offset;
            PUSH(*requests, (ThunkRequest){section->address + *offset, {THUNK_DETOUR, 0, (int64_t)*offset, section}});
        }
    }
    for (uint32_t i = 0; i < section->relocation_count; i++) {
        const ElfRela *relocation = &section->relocations[i];
        size_t place = lower_bound(found->items, count, relocation->offset);
        if (place < count && found->items[place] == relocation->offset && relocation->type != R_AARCH64_NONE)
            requests->items[first + place].thunk.relocation = relocation;
    }
}

void aarch64_find_errata(const Link *link, uint32_t object, ThunkRequests *requests) {
    Offsets mapping = {0}, found = {0};
    FOR_EACH (section, link->sections->of[object]) {
        if (!is_live_code(section) || section->address % A64_INSTRUCTION_SIZE != 0)
            continue;
        found.count = 0;
        if (link->options->machine.fix_cortex_a53_843419)
            find_843419(section, &found);
        if (link->options->machine.fix_cortex_a53_835769)
            find_835769(section, &found);
        if (found.count == 0)
            continue;
        if (mapping.count == 0)
            mapping = read_mapping(object_unit(link->resolution, object));
        request_detours(section, &mapping, &found, requests);
    }
}
