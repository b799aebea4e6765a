#include "report/site.h"

#include "command.h"
#include "resolve/bindings.h"

#include <limits.h>
#include <unistd.h>

Site definition_site(const Unit *unit, uint32_t symbol) {
    uint32_t section = elf_symbol_section(&unit->symbols, symbol);
    bool is_known = unit->kind == UNIT_OBJECT && section < unit->elf.section_count;
    return (Site){unit, is_known ? section : 0, unit->symbols.items[symbol].value};
}

Site first_use_site(const Unit *unit, uint32_t symbol) {
    const ElfFile *elf = &unit->elf;
    for (uint32_t i = 1; unit->kind == UNIT_OBJECT && i < elf->section_count; i++) {
        uint32_t patched = elf->sections[i].info;
        Bytes bytes;
        if (elf->sections[i].type != SHT_RELA || patched >= elf->section_count ||
            !(elf->sections[patched].flags & SHF_ALLOC) || elf_section_bytes(elf, i, &bytes))
            continue;
        const ElfRela *relocations = (const ElfRela *)bytes.data;
        for (size_t j = 0; j < bytes.size / sizeof(ElfRela); j++)
            if (relocations[j].symbol == symbol)
                return (Site){unit, patched, relocations[j].offset};
    }
    return (Site){unit};
}

// From the end, so that a global wins over its local alias.
uint32_t enclosing_symbol(Site site) {
    const ElfSymbols *symbols = &site.unit->symbols;
    for (uint32_t i = symbols->count; site.section != 0 && i-- > 1;)
        if (elf_symbol_section(symbols, i) == site.section &&
            site.offset - symbols->items[i].value < symbols->items[i].size)
            return i;
    return 0;
}

static bool has_line_table(const ElfFile *elf) {
    for (uint32_t i = 1; i < elf->section_count; i++)
        if (ends_with(elf_section_name(elf, i), "debug_line"))
            return true;
    return false;
}

static const char *relative_to_here(const char *path) {
    char folder[PATH_MAX];
    size_t size = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    return size > 1 && strncmp(path, folder, size) == 0 && path[size] == '/' ? path + size + 1 : path;
}

// NULL if it is not known. The object goes in as standard input, since it may be a member of an archive.
static const char *source_line(const Link *link, Site site) {
    if (site.section == 0 || !has_line_table(&site.unit->elf))
        return NULL;
    const char *arguments[] = {
        link->target == target_native() ? "addr2line" : arena_format("%s-addr2line", link->target->triplet),
        "--exe=/dev/stdin", arena_format("--section=%s", elf_section_name(&site.unit->elf, site.section)),
        arena_format("%#llx", (unsigned long long)site.offset), NULL};
    const char *answer;
    if (command_output(arguments, site.unit->bytes, STDOUT_FILENO, &answer))
        return NULL;
    // "PATH:LINE", perhaps with a remark after it; a question mark or 0 stands for what it does not know.
    const char *colon = strrchr(answer, ':');
    if (!colon || colon[1] < '1' || colon[1] > '9' || starts_with(answer, "??"))
        return NULL;
    return relative_to_here(arena_text((Str){answer, (size_t)(colon + 1 - answer) + strspn(colon + 1, "0123456789")}));
}

const char *source_of(const Link *link, Site site) {
    const char *line = source_line(link, site);
    return line ? arena_format("%s (%s)", line, unit_name(site.unit)) : unit_name(site.unit);
}

const char *describe_site(const Link *link, Site site, bool with_line) {
    if (site.section == 0)
        return unit_name(site.unit);
    uint32_t symbol = enclosing_symbol(site);
    const char *holder = symbol ? shown_name(link, str_of(unit_symbol_name(site.unit, symbol)))
                                : elf_section_name(&site.unit->elf, site.section);
    const char *line = with_line ? source_line(link, site) : NULL;
    return line ? arena_format("%s at %s (%s)", holder, line, unit_name(site.unit))
                : arena_format("%s in %s", holder, unit_name(site.unit));
}
