#include "scan/constructors.h"

#include <stdlib.h>

enum { ENTRY_SIZE = 8 };

// Old start files walk .ctors themselves, between end marks that must not be called.
static bool holds_end_marks(const Unit *unit) {
    const char *name = unit->member.size ? arena_text(unit->member) : base_name(unit->path);
    return strstr(name, "crtbegin") || strstr(name, "crtend");
}

void convert_legacy_constructors(const Unit *unit, InputSection *section) {
    if (holds_end_marks(unit) || !section->data || section->size % ENTRY_SIZE != 0)
        return;
    section->output = section->output == OUT_CTORS ? OUT_INIT_ARRAY : OUT_FINI_ARRAY;
    section->flags |= SHF_WRITE;
    section->alignment_log2 = (uint8_t)log2_up(ENTRY_SIZE);

    uint8_t *data = NEW_ARRAY(uint8_t, section->size);
    for (uint64_t at = 0; at < section->size; at += ENTRY_SIZE)
        memcpy(data + section->size - ENTRY_SIZE - at, section->data + at, ENTRY_SIZE);
    ElfRela *relocations = NEW_ARRAY(ElfRela, section->relocation_count);
    for (uint32_t i = 0; i < section->relocation_count; i++) {
        relocations[i] = section->relocations[section->relocation_count - 1 - i];
        relocations[i].offset = section->size - ENTRY_SIZE - relocations[i].offset;
    }
    section->data = data;
    section->relocations = relocations;
}

uint32_t constructor_priority(const char *name) {
    const char *dot = strrchr(name, '.');
    char *end;
    unsigned long number = dot && dot != name ? strtoul(dot + 1, &end, 10) : 0;
    if (!dot || dot == name || end == dot + 1 || *end != '\0' || number > LOWEST_PRIORITY)
        return NO_PRIORITY;
    bool is_legacy = starts_with(name, ".ctors") || starts_with(name, ".dtors");
    return (uint32_t)(is_legacy ? LOWEST_PRIORITY - number : number);
}
