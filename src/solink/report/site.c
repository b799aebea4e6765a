#include "report/site.h"

#include "report/source_lines.h"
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

static const char *relative_to_here(const char *path) {
    char folder[PATH_MAX];
    size_t size = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    if (size > 1 && strncmp(path, folder, size) == 0 && path[size] == '/')
        path += size + 1;
    return starts_with(path, "./") ? path + 2 : path;
}

const char *source_line(Site site) {
    uint32_t symbol = enclosing_symbol(site);
    const char *line =
        site.section ? find_source_line(site, symbol ? unit_symbol_name(site.unit, symbol) : NULL) : NULL;
    return line ? relative_to_here(line) : NULL;
}

const char *source_of(Site site) {
    const char *line = source_line(site);
    return line ? arena_format("%s (%s)", line, unit_name(site.unit)) : unit_name(site.unit);
}

const char *describe_site(const Link *link, Site site, bool with_line) {
    if (site.section == 0)
        return unit_name(site.unit);
    uint32_t symbol = enclosing_symbol(site);
    const char *holder = symbol ? shown_name(link, str_of(unit_symbol_name(site.unit, symbol)))
                                : elf_section_name(&site.unit->elf, site.section);
    const char *line = with_line ? source_line(site) : NULL;
    return line ? arena_format("%s at %s (%s)", holder, line, unit_name(site.unit))
                : arena_format("%s in %s", holder, unit_name(site.unit));
}
