#include "scan/liveness.h"

#include "diag.h"
#include "input/object.h"
#include "parallel.h"
#include "resolve/linker_symbols.h"
#include "scan/frames.h"

// Marking goes in rounds, each of which visits the sections that the last one found.
enum { SECTIONS_PER_TASK = 256, BATCH_SIZE = 64, PREFETCH_DISTANCE = 4, PREFETCH_SIZE = 256 };

typedef VECTOR(InputSection *) Worklist;

// What lives if a section does, besides what its own relocations reach: a record of .eh_frame, or another section.
typedef struct Dependant {
    InputSection *section;
    const FrameRecord *record;
    const struct Dependant *next;
} Dependant;

typedef struct {
    const Dependant **dependants; // by position among the object's sections
    uint32_t symbol_count;
    Worklist roots;
    atomic_bool has_roots_marked;
} ObjectGraph;

typedef struct {
    const Link *link;
    ObjectGraph *of;
    atomic_bool *is_symbol_seen; // by id; far denser than the sections, so asking it first saves most cache misses
    bool *is_output_kept;        // by output number
    Worklist frontier;
    Worklist *leftovers; // by task
} Collector;

static void mark(InputSection *section, Worklist *worklist) {
    if (section && !is_live(section) && !atomic_exchange_explicit(&section->is_live, true, memory_order_relaxed)) {
        PUSH(*worklist, section);
    }
}

// Symbols that have been reached, and whose sections are yet to be marked.
typedef struct {
    uint32_t ids[BATCH_SIZE];
    size_t count;
    Worklist sections;
} Reached;

static void mark_reached(const Collector *collector, Reached *reached) {
    const Binding *symbols = collector->link->bindings->symbols;
    for (size_t i = 0; i < reached->count; i++) {
        atomic_store_explicit(&collector->is_symbol_seen[reached->ids[i]], true, memory_order_relaxed);
        __builtin_prefetch(&symbols[reached->ids[i]]);
    }
    for (size_t i = 0; i < reached->count; i++)
        __builtin_prefetch(symbols[reached->ids[i]].section);
    for (size_t i = 0; i < reached->count; i++)
        mark(symbols[reached->ids[i]].section, &reached->sections);
    reached->count = 0;
}

static void follow(const Collector *collector, const InputSection *section, uint32_t first, uint32_t count,
                   Reached *reached) {
    const uint32_t *ids = collector->link->bindings->of[section->object].ids;
    const uint32_t symbol_count = collector->of[section->object].symbol_count;
    const atomic_bool *is_seen = collector->is_symbol_seen;
    const ElfRela *relocations = section->relocations;
    size_t pending = reached->count;
    for (uint32_t i = first; i < first + count; i++) {
        uint32_t id = LIKELY(relocations[i].symbol < symbol_count) ? ids[relocations[i].symbol] : 0;
        reached->ids[pending] = id;
        pending += !atomic_load_explicit(&is_seen[id], memory_order_relaxed);
        if (UNLIKELY(pending == BATCH_SIZE)) {
            reached->count = pending;
            mark_reached(collector, reached);
            pending = 0;
        }
    }
    reached->count = pending;
}

static void mark_roots(ObjectGraph *graph, Worklist *worklist) {
    if (!atomic_load_explicit(&graph->has_roots_marked, memory_order_relaxed) &&
        !atomic_exchange(&graph->has_roots_marked, true))
        FOR_EACH (root, graph->roots)
            mark(*root, worklist);
}

static const Dependant *dependants_of(const Collector *collector, const InputSection *section) {
    return collector->of[section->object].dependants[section - collector->link->sections->of[section->object].items];
}

static void visit(const Collector *collector, const InputSection *section, Reached *reached) {
    mark_roots(&collector->of[section->object], &reached->sections);
    if (is_loaded(section) || !(section->flags & SHF_LINK_ORDER)) // or else a note
        follow(collector, section, 0, section->relocation_count, reached);
    for (const Dependant *dependant = dependants_of(collector, section); dependant; dependant = dependant->next) {
        const FrameRecord *record = dependant->record;
        if (!record) {
            mark(dependant->section, &reached->sections);
            continue;
        }
        // An FDE's first relocation is its function; the others, and its CIE's, lead to the exception tables.
        const FrameRecord *cie = dependant->section->frames->cies.items[record->cie].record;
        follow(collector, dependant->section, record->first_relocation + 1, record->relocation_count - 1, reached);
        follow(collector, dependant->section, cie->first_relocation, cie->relocation_count, reached);
    }
}

static void visit_task(void *context, size_t index) {
    const Collector *collector = context;
    InputSection *const *sections = collector->frontier.items;
    Range range = task_range(index, SECTIONS_PER_TASK, collector->frontier.count);
    Reached reached = {.count = 0};
    for (size_t i = range.begin; i < range.end; i++)
        __builtin_prefetch(sections[i]);
    for (size_t i = range.begin; i < range.end; i++) {
        if (i + PREFETCH_DISTANCE < range.end) {
            const InputSection *coming = sections[i + PREFETCH_DISTANCE];
            prefetch_range(coming->relocations, min_u64(coming->relocation_count * sizeof(ElfRela), PREFETCH_SIZE));
            __builtin_prefetch(dependants_of(collector, coming));
        }
        visit(collector, sections[i], &reached);
    }
    mark_reached(collector, &reached);
    collector->leftovers[index] = reached.sections;
}

static void depend(const Collector *collector, const InputSection *on, InputSection *section,
                   const FrameRecord *record) {
    const Dependant **list =
        &collector->of[on->object].dependants[on - collector->link->sections->of[on->object].items];
    Dependant *dependant = NEW(Dependant);
    *dependant = (Dependant){section, record, *list};
    *list = dependant;
}

// The loaded members of a group live or die together: each depends on the one before, in a ring.
static void tie_group(const Collector *collector, const ObjectSections *sections, Bytes members) {
    InputSection *first = NULL, *previous = NULL;
    for (size_t at = 0; at < members.size; at += 4) {
        InputSection *member = section_at(sections, load32(members.data + at));
        if (!member || !is_loaded(member) || member->kind == SECTION_FRAMES)
            continue;
        if (previous)
            depend(collector, previous, member, NULL);
        else
            first = member;
        previous = member;
    }
    if (previous != first)
        depend(collector, previous, first, NULL);
}

static bool is_root(const Collector *collector, const Unit *unit, const InputSection *section) {
    if (collector->is_output_kept[section->output] || (section->flags & SHF_GNU_RETAIN))
        return true;
    if (section->output < STANDARD_OUTPUT_COUNT || (section->flags & SHF_GROUP))
        return false;
    uint32_t type = unit->elf.sections[section->index].type;
    return type == SHT_NOTE || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY;
}

static bool refers_beyond_function(const FrameSection *frames, const FrameRecord *fde) {
    return fde->relocation_count > 1 || frames->cies.items[fde->cie].record->relocation_count != 0;
}

// Such as SystemTap's list of probes, which is of no use without the section that its addresses count from.
static bool is_note_with_references(const Unit *unit, const InputSection *section) {
    return section->output >= STANDARD_OUTPUT_COUNT && section->relocation_count != 0 &&
           !(section->flags & SHF_GROUP) && unit->elf.sections[section->index].type == SHT_NOTE;
}

static void build_graph_task(void *context, size_t object) {
    const Collector *collector = context;
    const LinkedObject *linked = &collector->link->resolution->objects.items[object];
    const Unit *unit = linked->unit;
    const ObjectSections *sections = &collector->link->sections->of[object];
    ObjectGraph *graph = &collector->of[object];
    graph->symbol_count = unit->symbols.count;
    graph->dependants = NEW_ARRAY(const Dependant *, sections->count);
    FOR_EACH (section, *sections) {
        if (section->kind == SECTION_FRAMES) {
            FOR_EACH (record, *section->frames)
                if (record->function && refers_beyond_function(section->frames, record))
                    depend(collector, record->function, section, record);
            continue;
        }
        const InputSection *linked_to =
            section->flags & SHF_LINK_ORDER ? section_at(sections, unit->elf.sections[section->index].link) : NULL;
        if (linked_to)
            depend(collector, linked_to, section, NULL);
        else if (!is_loaded(section) && !is_note_with_references(unit, section))
            continue;
        else if (is_root(collector, unit, section))
            PUSH(graph->roots, section);
        atomic_store_explicit(&section->is_live, false, memory_order_relaxed);
    }
    for (size_t i = 0; i < unit->groups.count; i++)
        if (linked->lost_to[i + 1] == 0)
            tie_group(collector, sections, object_group_members(unit, &unit->groups.items[i]));
}

// An object that GNU ld would not have fetched keeps its constructors only if live code needs the object.
static void start_task(void *context, size_t object) {
    const Collector *collector = context;
    const Link *link = collector->link;
    const ObjectBindings *own = &link->bindings->of[object];
    Worklist *worklist = &collector->leftovers[object];
    if (!link->resolution->objects.items[object].is_second_try)
        mark_roots(&collector->of[object], worklist);
    for (uint32_t id = own->first_global; id < own->end; id++) {
        const Binding *binding = &link->bindings->symbols[id];
        if ((binding->flags & BINDING_EXPORTED) ||
            (link->options->layout.gc_keep_exported && !(binding->flags & BINDING_HIDDEN)))
            mark(binding->section, worklist);
    }
}

static void gather_frontier(Collector *collector, size_t task_count) {
    collector->frontier.count = 0;
    for (size_t i = 0; i < task_count; i++)
        FOR_EACH (section, collector->leftovers[i])
            PUSH(collector->frontier, *section);
}

static bool *kept_outputs(const Link *link) {
    static const uint8_t always[] = {OUT_INTERP,     OUT_PACKAGE_NOTE, OUT_INIT,  OUT_FINI, OUT_PREINIT_ARRAY,
                                     OUT_INIT_ARRAY, OUT_FINI_ARRAY,   OUT_CTORS, OUT_DTORS};
    bool *is_kept = NEW_ARRAY(bool, link->sections->output_names.count);
    for (size_t i = 0; i < COUNT_OF(always); i++)
        is_kept[always[i]] = true;
    FOR_EACH (symbol, link->linker_symbols->list)
        if (symbol->output >= STANDARD_OUTPUT_COUNT && !link->options->layout.start_stop_gc)
            is_kept[symbol->output] = true;
    if (link->options->kind == OUTPUT_RELOCATABLE) // a later link may ask for a section's bounds
        for (size_t i = STANDARD_OUTPUT_COUNT; i < link->sections->output_names.count; i++)
            is_kept[i] = is_c_identifier(link->sections->output_names.items[i]);
    return is_kept;
}

static void mark_named_symbols(Collector *collector) {
    const Link *link = collector->link;
    const Binding *symbols = link->bindings->symbols;
    const ElfSymbols *named = &object_unit(link->resolution, OPTIONS_OBJECT)->symbols;
    for (uint32_t i = named->first_global; i < named->count; i++)
        mark(symbols[link->bindings->of[OPTIONS_OBJECT].ids[i]].section, &collector->frontier);
    mark(symbols[find_symbol_id(link, link->options->symbols.init)].section, &collector->frontier);
    mark(symbols[find_symbol_id(link, link->options->symbols.fini)].section, &collector->frontier);
}

static void report_removed(const Link *link) {
    for (size_t object = 0; object < link->resolution->objects.count; object++)
        FOR_EACH (section, link->sections->of[object])
            if (!is_live(section) && section->size != 0)
                diag_note("removing unused section '%s' in file '%s'", section_name(link, section),
                          unit_name(object_unit(link->resolution, object)));
}

void collect_garbage(const Link *link) {
    size_t object_count = link->resolution->objects.count;
    Collector collector = {link, NEW_ARRAY(ObjectGraph, object_count), NEW_ARRAY(atomic_bool, link->bindings->count),
                           kept_outputs(link), .leftovers = NEW_ARRAY(Worklist, object_count)};
    parallel_for(object_count, build_graph_task, &collector);
    parallel_for(object_count, start_task, &collector);
    gather_frontier(&collector, object_count);
    mark_named_symbols(&collector);

    while (collector.frontier.count != 0) {
        size_t task_count = divide_up(collector.frontier.count, SECTIONS_PER_TASK);
        collector.leftovers = NEW_ARRAY(Worklist, task_count);
        parallel_for(task_count, visit_task, &collector);
        gather_frontier(&collector, task_count);
    }
    if (link->options->report.print_gc_sections)
        report_removed(link);
}
