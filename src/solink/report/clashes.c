#include "report/symbol_errors.h"

#include "report/fault.h"
#include "report/site.h"
#include "resolve/bindings.h"

enum { DEFINITIONS_SHOWN = 4 };

typedef struct {
    uint32_t name;
    VECTOR(SymbolEntry) definitions;
} Duplicate;

static bool is_same_file(const Unit *a, const Unit *b) {
    return a->kind == UNIT_OBJECT && text_equal(unit_name(a), unit_name(b)) && a->bytes.size == b->bytes.size &&
           memcmp(a->bytes.data, b->bytes.data, a->bytes.size) == 0;
}

static const char *advise(const Resolution *resolution, SymbolEntry first, SymbolEntry second) {
    const Unit *first_unit = object_unit(resolution, first.unit), *second_unit = object_unit(resolution, second.unit);
    if (is_same_file(first_unit, second_unit))
        return DIAG_FIX "name that file only once";
    const char *first_line = source_line(definition_site(first_unit, first.index));
    const char *second_line = source_line(definition_site(second_unit, second.index));
    if (first_line && second_line && text_equal(first_line, second_line))
        return DIAG_FIX
            "that line is compiled more than once: make it inline or static, or leave only a declaration there";
    return "";
}

static void report_duplicate(const Link *link, const Duplicate *duplicate, bool is_detailed) {
    const Resolution *resolution = link->resolution;
    const SymbolEntry *definitions = duplicate->definitions.items;
    size_t count = duplicate->definitions.count;
    TextList places = {0};
    for (size_t i = 0; i < min_u64(count, DEFINITIONS_SHOWN); i++) {
        SymbolEntry entry = definitions[i];
        const LinkedObject *object = &resolution->objects.items[entry.unit];
        const char *place =
            is_detailed ? source_of(definition_site(object->unit, entry.index)) : unit_name(object->unit);
        PUSH(places, object->fetched_for == 0
                         ? place
                         : arena_format("%s, which was brought in for %s", place,
                                        shown_name(link, name_text(resolution, object->fetched_for))));
    }
    if (count > DEFINITIONS_SHOWN)
        PUSH(places, arena_format("%zu more", count - DEFINITIONS_SHOWN));
    report_fault(link, arena_format("duplicate symbol: %s\n  defined in %s%s",
                                    shown_name(link, name_text(resolution, duplicate->name)),
                                    arena_join(places.items, places.count, "\n  and in "),
                                    is_detailed ? advise(resolution, definitions[0], definitions[1]) : ""));
}

static void warn_of_common(const Link *link, const Clash *clash) {
    const Resolution *resolution = link->resolution;
    diag_warning("multiple definitions of common symbol %s\n  in %s\n  and in %s",
                 shown_name(link, name_text(resolution, clash->name)),
                 unit_name(object_unit(resolution, clash->first.unit)),
                 unit_name(object_unit(resolution, clash->second.unit)));
}

void report_clashes(const Link *link) {
    VECTOR(Duplicate) duplicates = {0};
    TextMap places = {0}; // by name, from 1
    FOR_EACH (clash, link->resolution->clashes) {
        if (!clash->is_duplicate) {
            warn_of_common(link, clash);
            continue;
        }
        uint32_t *place = text_map_entry(&places, name_text(link->resolution, clash->name));
        if (*place == 0) {
            PUSH(duplicates, (Duplicate){clash->name});
            *place = (uint32_t)duplicates.count;
            PUSH(duplicates.items[*place - 1].definitions, clash->first);
        }
        PUSH(duplicates.items[*place - 1].definitions, clash->second);
    }
    for (size_t i = 0; i < duplicates.count; i++)
        report_duplicate(link, &duplicates.items[i], i < DETAILED_MESSAGES);
}
