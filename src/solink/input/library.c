#include "input/library.h"

#include "parallel.h"

// A section's contents, and the string table that it links to.
static Error read_with_strings(const ElfFile *elf, uint32_t index, Bytes *bytes, Str *strings) {
    Error error = elf_section_bytes(elf, index, bytes);
    return error ? error : elf_string_table(elf, elf->sections[index].link, strings);
}

static Error read_dynamic(Unit *unit) {
    uint32_t index = elf_find_section(&unit->elf, SHT_DYNAMIC);
    if (index == 0)
        return "the shared library has no dynamic section";
    Bytes bytes;
    Str strings;
    Error error = read_with_strings(&unit->elf, index, &bytes, &strings);
    if (error)
        return error;

    const ElfDynamic *entries = (const ElfDynamic *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof(ElfDynamic) && entries[i].tag != DT_NULL; i++) {
        int64_t tag = entries[i].tag;
        if (tag == DT_FLAGS_1 && (entries[i].value & DF_1_PIE))
            return "an executable cannot be an input to a link";
        if (tag != DT_SONAME && tag != DT_NEEDED && tag != DT_RUNPATH && tag != DT_RPATH)
            continue;
        const char *text = elf_string(strings, entries[i].value);
        if (!text)
            return "corrupt dynamic section: a name lies outside the string table";
        if (tag == DT_NEEDED)
            PUSH(unit->library.needed, text);
        else if (tag == DT_SONAME && *text)
            unit->library.soname = text;
        else if (tag == DT_RUNPATH || (tag == DT_RPATH && !unit->library.run_path))
            unit->library.run_path = text;
    }
    return NULL;
}

static Error read_version_definitions(Unit *unit) {
    const Error corrupt = "corrupt version definitions";
    uint32_t index = elf_find_section(&unit->elf, SHT_GNU_verdef);
    if (index == 0)
        return NULL;
    Bytes bytes;
    Str strings;
    Error error = read_with_strings(&unit->elf, index, &bytes, &strings);
    if (error || bytes.size == 0)
        return error;

    Elf64_Verdef definition;
    Elf64_Verdaux first_name;
    for (uint64_t at = 0;; at += definition.vd_next) {
        if (!range_fits(at, sizeof definition, bytes.size))
            return corrupt;
        memcpy(&definition, bytes.data + at, sizeof definition);
        if (!range_fits(at + definition.vd_aux, sizeof first_name, bytes.size))
            return corrupt;
        memcpy(&first_name, bytes.data + at + definition.vd_aux, sizeof first_name);
        while (unit->library.versions.count <= definition.vd_ndx)
            PUSH(unit->library.versions, NULL);
        if (!(unit->library.versions.items[definition.vd_ndx] = elf_string(strings, first_name.vda_name)))
            return corrupt;
        if (definition.vd_next == 0)
            return NULL;
    }
}

static Error read_version_indexes(Unit *unit) {
    uint32_t index = elf_find_section(&unit->elf, SHT_GNU_versym);
    if (index == 0)
        return NULL;
    Bytes bytes;
    Error error = elf_section_bytes(&unit->elf, index, &bytes);
    if (!error && bytes.size / 2 < unit->symbols.count)
        return "corrupt symbol versions: the table is too short";
    unit->library.version_indexes = bytes.data;
    return error;
}

Error library_parse(Unit *unit) {
    Error error = elf_read_symbols(&unit->elf, elf_find_section(&unit->elf, SHT_DYNSYM), &unit->symbols);
    if (!error)
        error = read_dynamic(unit);
    if (!error)
        error = read_version_definitions(unit);
    return error ? error : read_version_indexes(unit);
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
