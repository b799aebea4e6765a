#include "strip.h"

static bool is_debug_section(const ObjectSection *section) {
    static const char *const prefixes[] = {".debug", ".zdebug", ".gnu.linkonce.wi.", ".gdb_index", ".stab"};
    for (size_t i = 0; i < COUNT_OF(prefixes) && !(section->header.flags & SHF_ALLOC); i++)
        if (starts_with(section->name, prefixes[i]))
            return true;
    return false;
}

void drop_debug_sections(Object *object) {
    for (size_t i = 1; i < object->sections.count; i++)
        if (is_debug_section(&object->sections.items[i]))
            object->sections.items[i].is_dropped = object->has_changed = true;
}

static void strip(Object *object, const void *unused) {
    (void)unused;
    drop_debug_sections(object);
}

void strip_members(Members members) {
    rewrite_members(members, "strip", strip, NULL);
}
