#include "input/library.h"

#include "elf_dynamic.h"
#include "parallel.h"

Error library_parse(Unit *unit) {
    ElfDynamicInfo dynamic;
    Error error = elf_read_symbols(&unit->elf, elf_find_section(&unit->elf, SHT_DYNSYM), &unit->symbols);
    if (!error)
        error = elf_read_dynamic(&unit->elf, unit->symbols.count, &dynamic);
    if (error)
        return error;
    if (dynamic.entries.count == 0)
        return "the shared library has no dynamic section";
    if (elf_dynamic_value(&dynamic.entries, DT_FLAGS_1) & DF_1_PIE)
        return "an executable cannot be an input to a link";
    unit->library = (LibraryInfo){dynamic.soname ? dynamic.soname : unit->library.soname,
                                  dynamic.needed,
                                  dynamic.run_path ? dynamic.run_path : dynamic.old_run_path,
                                  dynamic.version_indexes,
                                  dynamic.versions,
                                  dynamic.audit};
    return NULL;
}

static uint16_t raw_version(const Unit *unit, uint32_t symbol) {
    const uint8_t *indexes = unit->library.version_indexes;
    return indexes ? load16(indexes + 2 * (size_t)symbol) : VER_NDX_GLOBAL;
}

uint16_t library_version_index(const Unit *unit, uint32_t symbol) {
    return raw_version(unit, symbol) & ~ELF_VERSION_HIDDEN;
}

const char *library_version_name(const Unit *unit, uint32_t symbol) {
    uint16_t index = library_version_index(unit, symbol);
    return index > VER_NDX_GLOBAL && index < unit->library.versions.count ? unit->library.versions.items[index] : NULL;
}

static Role role_of(const Unit *unit, uint32_t index) {
    const ElfSymbol *symbol = &unit->symbols.items[index];
    unsigned binding = elf_symbol_binding(symbol), visibility = elf_symbol_visibility(symbol);
    if (binding == STB_LOCAL)
        return ROLE_NONE;
    if (symbol->section == SHN_UNDEF) {
        if (binding == STB_WEAK)
            return ROLE_USES_WEAKLY;
        return library_version_index(unit, index) > VER_NDX_GLOBAL ? ROLE_USES_VERSION : ROLE_USES;
    }
    if (visibility == STV_HIDDEN || visibility == STV_INTERNAL)
        return ROLE_NONE;
    return raw_version(unit, index) & ELF_VERSION_HIDDEN ? ROLE_DEFINES_OLD_VERSION : ROLE_DEFINES;
}

Error library_intern(Unit *unit, InternTable *names) {
    const ElfSymbols *symbols = &unit->symbols;
    uint32_t count = unit_global_count(unit);
    for (size_t task = 0; task < divide_up(count, INTERN_BATCH); task++) {
        Range batch = task_range(task, INTERN_BATCH, count);
        Str strings[INTERN_BATCH];
        uint32_t numbers[INTERN_BATCH];
        for (size_t i = batch.begin; i < batch.end; i++) {
            const char *name = elf_string(symbols->names, symbols->items[symbols->first_global + i].name);
            if (!name)
                return arena_format("corrupt symbol table: symbol %zu has no name", symbols->first_global + i);
            strings[i - batch.begin] = str_of(name);
        }
        intern_batch(names, strings, batch.end - batch.begin, numbers);
        for (size_t i = batch.begin; i < batch.end; i++)
            unit->mentions[i] =
                (Mention){numbers[i - batch.begin], .role = role_of(unit, symbols->first_global + (uint32_t)i)};
    }
    return NULL;
}
