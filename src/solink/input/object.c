#include "input/object.h"

#include "parallel.h"

static bool has_global_signature(const Unit *unit, uint32_t section) {
    const ElfSection *header = &unit->elf.sections[section];
    return header->type == SHT_GROUP && header->info >= unit->symbols.first_global;
}

static Error start_group(Unit *unit, uint32_t section) {
    if (unit->groups.count == MOST_GROUPS)
        return arena_format("too many COMDAT groups: the limit is %d", MOST_GROUPS);
    PUSH(unit->groups, (ComdatGroup){.section = section});
    unit->local_signature_count += !has_global_signature(unit, section);
    if (!unit->group_of_section)
        unit->group_of_section = NEW_ARRAY(uint32_t, unit->elf.section_count);
    return NULL;
}

static Error read_group(Unit *unit, uint32_t section) {
    Bytes words;
    Error error = elf_section_bytes(&unit->elf, section, &words);
    if (error)
        return error;
    if (words.size < 4 || words.size % 4 != 0 || unit->elf.sections[section].info >= unit->symbols.count)
        return arena_format("corrupt section group in section %u", section);
    bool is_comdat = load32(words.data) & GRP_COMDAT;
    if (!is_comdat)
        PUSH(unit->plain_groups, section);
    else if ((error = start_group(unit, section)))
        return error;
    for (size_t at = 4; at < words.size; at += 4) {
        uint32_t member = load32(words.data + at);
        if (member == 0 || member >= unit->elf.section_count)
            return arena_format("corrupt section group in section %u: there is no section %u", section, member);
        if (is_comdat)
            unit->group_of_section[member] = (uint32_t)unit->groups.count;
    }
    return NULL;
}

// GCC marks its intermediate code as not for the output, so other sections' names need not be read.
static bool holds_gcc_ir(const ElfFile *elf, uint32_t section) {
    if (LIKELY(!(elf->sections[section].flags & SHF_EXCLUDE)) || elf->sections[section].type != SHT_PROGBITS)
        return false;
    const char *name = elf_section_name(elf, section);
    return starts_with(name, ".gnu.lto_.symtab") || starts_with(name, ".gnu.offload_lto_.opts");
}

bool is_linkonce_section(const Unit *unit, uint32_t section) {
    const Str prefix = STR(".gnu.linkonce."), names = unit->elf.section_names;
    const ElfSection *header = &unit->elf.sections[section];
    return header->type != SHT_GROUP && range_fits(header->name, prefix.size, names.size) &&
           memcmp(names.data + header->name, prefix.data, prefix.size) == 0;
}

// Assemblers that lack groups name a section .gnu.linkonce.*: it is a group of its own, with its name as signature.
static Error read_linkonce_sections(Unit *unit) {
    for (uint32_t i = 1; i < unit->elf.section_count; i++) {
        if (!is_linkonce_section(unit, i))
            continue;
        Error error = start_group(unit, i);
        if (error)
            return error;
        unit->group_of_section[i] = (uint32_t)unit->groups.count;
    }
    return NULL;
}

Error object_parse(Unit *unit) {
    const ElfFile *elf = &unit->elf;
    if (elf->header.type != ET_REL)
        return elf->header.type == ET_EXEC ? "an executable cannot be an input to a link" : "not a relocatable object";
    Error error = elf_read_symbols(elf, elf_find_section(elf, SHT_SYMTAB), &unit->symbols);
    if (!error && unit->symbols.count != 0 && unit->symbols.first_global == 0)
        return "corrupt symbol table: it does not start with the null symbol";
    for (uint32_t i = 1; !error && i < elf->section_count; i++) {
        if (elf->sections[i].type == SHT_GROUP)
            error = read_group(unit, i);
        else if (holds_gcc_ir(elf, i))
            unit->has_ir = true;
    }
    return error || unit->groups.count != 0 ? error : read_linkonce_sections(unit);
}

Bytes object_group_members(const Unit *unit, const ComdatGroup *group) {
    if (group->section == 0)
        return (Bytes){0};
    const ElfSection *header = &unit->elf.sections[group->section];
    if (header->type != SHT_GROUP)
        return (Bytes){(const uint8_t *)&group->section, sizeof group->section};
    return (Bytes){unit->bytes.data + header->offset + 4, header->size - 4};
}

static Role role_of(const ElfSymbol *symbol, const Target *target) {
    bool is_weak = elf_symbol_binding(symbol) == STB_WEAK;
    if (symbol->section == SHN_UNDEF)
        return is_weak ? ROLE_USES_WEAKLY : ROLE_USES;
    if (symbol->section == SHN_COMMON || symbol->section == target->large_common_index)
        return ROLE_COMMON;
    return is_weak ? ROLE_DEFINES_WEAKLY : ROLE_DEFINES;
}

static Error intern_globals(Unit *unit, InternTable *names, const Target *target, Range batch) {
    const ElfSymbols *symbols = &unit->symbols;
    Str strings[INTERN_BATCH] = {0};
    uint32_t numbers[INTERN_BATCH];
    for (size_t i = batch.begin; i < batch.end; i++) {
        const ElfSymbol *symbol = &symbols->items[symbols->first_global + i];
        if (symbol->name >= symbols->names.size)
            return arena_format("corrupt symbol table: symbol %zu has no name", symbols->first_global + i);
        __builtin_prefetch(symbols->names.data + symbol->name);
    }
    for (size_t i = batch.begin; i < batch.end; i++) {
        uint32_t index = symbols->first_global + (uint32_t)i, section = elf_symbol_section(symbols, index);
        const ElfSymbol *symbol = &symbols->items[index];
        if (section >= unit->elf.section_count || elf_symbol_binding(symbol) == STB_LOCAL)
            return arena_format("corrupt symbol table: symbol %u has a bad section or binding", index);
        bool has_version;
        strings[i - batch.begin] = name_to_intern(symbols->names.data + symbol->name, &has_version);
        unit->mentions[i] = (Mention){.group = unit->group_of_section ? unit->group_of_section[section] : 0,
                                      .role = role_of(symbol, target),
                                      .visibility = elf_symbol_visibility(symbol),
                                      .has_version = has_version};
    }
    intern_batch(names, strings, batch.end - batch.begin, numbers);
    for (size_t i = batch.begin; i < batch.end; i++)
        unit->mentions[i].name = numbers[i - batch.begin];
    return NULL;
}

// Most signatures are global symbols, which have their numbers already.
static void intern_signatures(Unit *unit, InternTable *names, Range batch) {
    Str strings[INTERN_BATCH];
    uint32_t numbers[INTERN_BATCH];
    ComdatGroup *waiting[INTERN_BATCH];
    size_t count = 0;
    for (size_t i = batch.begin; i < batch.end; i++) {
        ComdatGroup *group = &unit->groups.items[i];
        uint32_t symbol = unit->elf.sections[group->section].info;
        bool is_linkonce = unit->elf.sections[group->section].type != SHT_GROUP;
        if (has_global_signature(unit, group->section)) {
            group->signature = unit_mention(unit, symbol)->name;
        } else {
            strings[count] =
                str_of(is_linkonce ? elf_section_name(&unit->elf, group->section) : unit_symbol_name(unit, symbol));
            waiting[count++] = group;
        }
    }
    if (count != 0)
        intern_batch(names, strings, count, numbers);
    for (size_t i = 0; i < count; i++)
        waiting[i]->signature = numbers[i];
}

Error object_intern(Unit *unit, InternTable *names, const Target *target) {
    uint32_t count = unit_global_count(unit);
    for (size_t batch = 0; batch < divide_up(count, INTERN_BATCH); batch++) {
        Error error = intern_globals(unit, names, target, task_range(batch, INTERN_BATCH, count));
        if (error)
            return error;
    }
    for (size_t batch = 0; batch < divide_up(unit->groups.count, INTERN_BATCH); batch++)
        intern_signatures(unit, names, task_range(batch, INTERN_BATCH, unit->groups.count));
    return NULL;
}
