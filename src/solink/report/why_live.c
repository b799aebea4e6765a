// The collector keeps no record of its way, so a search by breadth over the live sections finds a shortest one again.
#include "report/why.h"

#include "report/site.h"
#include "resolve/bindings.h"

#include <stdio.h>

typedef struct {
    const InputSection *section;
    uint32_t id;     // the symbol by which it was reached; 0 for a root that has none
    uint32_t parent; // its place in the queue, from 1; 0 for a root
    uint64_t offset; // of the reference in the parent
} Visit;

typedef struct {
    const Link *link;
    VECTOR(Visit) queue;
    size_t done;
    uint32_t **place_of; // by object and section index: its place in the queue, from 1
} Walk;

static bool holds_references(const InputSection *section) {
    return section && section->index != 0 && is_live(section) && is_loaded(section) && section->kind != SECTION_FRAMES;
}

static void reach(Walk *walk, Visit visit) {
    if (!holds_references(visit.section) || walk->place_of[visit.section->object][visit.section->index] != 0)
        return;
    PUSH(walk->queue, visit);
    walk->place_of[visit.section->object][visit.section->index] = (uint32_t)walk->queue.count;
}

static void spread(Walk *walk) {
    const Link *link = walk->link;
    while (walk->done < walk->queue.count) {
        const InputSection *section = walk->queue.items[walk->done++].section;
        uint32_t symbol_count = object_unit(link->resolution, section->object)->symbols.count;
        for (uint32_t i = 0; i < section->relocation_count; i++) {
            const ElfRela *relocation = &section->relocations[i];
            uint32_t id =
                relocation->symbol < symbol_count ? link->bindings->of[section->object].ids[relocation->symbol] : 0;
            reach(walk, (Visit){link->bindings->symbols[id].section, id, (uint32_t)walk->done, relocation->offset});
        }
    }
}

static bool is_constructor_list(const InputSection *section) {
    static const uint8_t lists[] = {OUT_INIT,       OUT_FINI,  OUT_PREINIT_ARRAY, OUT_INIT_ARRAY,
                                    OUT_FINI_ARRAY, OUT_CTORS, OUT_DTORS};
    return section->output < STANDARD_OUTPUT_COUNT && memchr(lists, (int)section->output, sizeof lists);
}

// The roots that say most come first: symbols, then constructors, then whatever else the collector kept.
static Walk walk_live_sections(const Link *link) {
    const Bindings *bindings = link->bindings;
    size_t object_count = link->resolution->objects.count;
    Walk walk = {link, .place_of = NEW_ARRAY(uint32_t *, object_count)};
    for (size_t object = 0; object < object_count; object++)
        walk.place_of[object] = NEW_ARRAY(uint32_t, object_unit(link->resolution, object)->elf.section_count);
    const ElfSymbols *named = &object_unit(link->resolution, OPTIONS_OBJECT)->symbols;
    for (uint32_t i = named->first_global; i < named->count; i++)
        reach(&walk, (Visit){bindings->symbols[bindings->of[OPTIONS_OBJECT].ids[i]].section,
                             bindings->of[OPTIONS_OBJECT].ids[i]});
    for (uint32_t id = 0; id < bindings->count; id++)
        if (bindings->symbols[id].flags & BINDING_EXPORTED)
            reach(&walk, (Visit){bindings->symbols[id].section, id});
    spread(&walk);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t object = 0; object < object_count; object++)
            FOR_EACH (section, link->sections->of[object])
                if (pass == 0 ? is_constructor_list(section)
                              : section->output >= STANDARD_OUTPUT_COUNT || (section->flags & SHF_GNU_RETAIN))
                    reach(&walk, (Visit){section});
        spread(&walk);
    }
    return walk;
}

static const char *describe_visit(const Walk *walk, const Visit *visit) {
    const Link *link = walk->link;
    if (visit->parent == 0 && visit->id == 0)
        return arena_format("%s in %s is always kept", section_name(link, visit->section),
                            unit_name(object_unit(link->resolution, visit->section->object)));
    if (visit->parent == 0)
        return arena_format("%s is %s", shown_symbol(link, visit->id),
                            link->bindings->symbols[visit->id].flags & BINDING_EXPORTED
                                ? "exported"
                                : "the entry point, or named by an option");
    const InputSection *user = walk->queue.items[visit->parent - 1].section;
    Site site = {object_unit(link->resolution, user->object), user->index, visit->offset};
    return arena_format("%s uses %s", describe_site(link, site, false), shown_symbol(link, visit->id));
}

static void explain_symbol(const Walk *walk, uint32_t id) {
    const Link *link = walk->link;
    const InputSection *section = link->bindings->symbols[id].section;
    const char *name = shown_symbol(link, id);
    if (!section || section->index == 0)
        return;
    if (!is_live(section)) {
        printf("--gc-sections drops %s\n", name);
        return;
    }
    TextList steps = {0};
    uint32_t place = walk->place_of[section->object][section->index];
    if (place == 0)
        PUSH(steps, "exception handling needs it, or it belongs with a section that is kept");
    else if (walk->queue.items[place - 1].id != id)
        PUSH(steps, arena_format("%s is in the same section, %s", name, section_name(link, section)));
    for (; place != 0; place = walk->queue.items[place - 1].parent)
        PUSH(steps, describe_visit(walk, &walk->queue.items[place - 1]));
    printf("why --gc-sections keeps %s:\n", name);
    while (steps.count != 0)
        printf("  %s\n", steps.items[--steps.count]);
}

void explain_liveness(const Link *link) {
    Walk walk = {0};
    FOR_EACH (text, link->options->report.explained) {
        IdList names = names_meant_by(link, *text);
        if (names.count != 0 && !walk.link)
            walk = walk_live_sections(link);
        FOR_EACH (name, names)
            explain_symbol(&walk, link->bindings->id_of_name[*name]);
    }
}
