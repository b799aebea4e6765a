#include "report/map.h"

#include "demangle.h"
#include "layout/addresses.h"
#include "parallel.h"
#include "report/requests.h"
#include "sort.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FEWEST_MEMBERS_OF_TASK = 64,
    SECTION_COLUMN = 16,
    REASON_COLUMN = 30,
    OBJECTS_PER_TASK = 32,
    MEMBERS_PER_TASK = 1024
};

typedef struct {
    const char *name;
    VECTOR(uint64_t) symbols; // sorted: the section's place in the object, and then the id of a global that it defines
} MappedObject;

typedef struct {
    FILE *out;
    Members members; // none for a task that lists what some objects lose
    Range objects;
} MapTask;

typedef struct {
    const Link *link;
    MappedObject *objects;
    VECTOR(uint64_t) linker_symbols; // sorted: the number of the output section, and then the id
    VECTOR(MapTask) tasks;
} Map;

// What is too wide for its column gets a line of its own.
static void print_column(FILE *out, const char *indent, const char *text, int width) {
    int used = fprintf(out, "%s%s", indent, text);
    if (used >= width - 1) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", width - used, "");
}

static void print_section(FILE *out, const char *indent, const char *name, uint64_t address, uint64_t size,
                          const char *file) {
    char size_text[sizeof "0x" + 2 * sizeof size];
    snprintf(size_text, sizeof size_text, "0x%" PRIx64, size);
    print_column(out, indent, name, SECTION_COLUMN);
    fprintf(out, "0x%016" PRIx64 " %10s%s%s\n", address, size_text, *file ? " " : "", file);
}

static void print_symbol(const Link *link, FILE *out, uint32_t id) {
    Str name = name_text(link->resolution, link->bindings->symbols[id].name);
    char *demangled = link->options->report.no_demangle ? NULL : demangle_to_heap(name);
    if (demangled)
        name = str_of(demangled);
    fprintf(out, "                0x%016" PRIx64 "                %.*s\n", definition_address(link, id),
            STR_ARGS(name));
    free(demangled);
}

static void print_reason(const Link *link, FILE *out, const char *what, Request request, uint32_t name) {
    print_column(out, "", what, REASON_COLUMN);
    if (request.unit && request.unit->kind != UNIT_INTERNAL)
        fprintf(out, "%s ", unit_name(request.unit));
    fprintf(out, "(%s)\n", name ? shown_name(link, name_text(link->resolution, name)) : "--whole-archive");
}

static void print_fetched(const Link *link, FILE *out, const Requests *requests, UnitKind kind) {
    for (uint32_t i = 0; i < requests->resolution->objects.count; i++) {
        const LinkedObject *object = &requests->resolution->objects.items[i];
        if (object->unit->kind == kind && (object->fetched_for != 0 || object->unit->member.size != 0))
            print_reason(link, out, unit_name(object->unit), first_request(requests, object->fetched_for, i),
                         object->fetched_for);
    }
}

static void print_reasons(const Link *link, FILE *out) {
    const Resolution *resolution = link->resolution;
    fputs("Archive member included to satisfy reference by file (symbol)\n\n", out);
    if (link->resolution_before_lto) {
        Requests earlier = find_requests(link->resolution_before_lto);
        print_fetched(link, out, &earlier, UNIT_IR);
    }
    Requests requests = find_requests(resolution);
    print_fetched(link, out, &requests, UNIT_OBJECT);
    fputs("\nAs-needed library included to satisfy reference by file (symbol)\n\n", out);
    FOR_EACH (library, resolution->libraries)
        if (library->needed_for != 0)
            print_reason(link, out, library->unit->library.soname,
                         first_request(&requests, library->needed_for, NO_OBJECT), library->needed_for);
}

// The sections with code or data that lost to another copy, or that nothing uses.
static void print_discarded(const Map *map, FILE *out, size_t object) {
    const ElfFile *elf = &object_unit(map->link->resolution, object)->elf;
    for (uint32_t i = 1; i < elf->section_count; i++) {
        const InputSection *section = section_at(&map->link->sections->of[object], i);
        if (section ? !is_live(section) : elf->sections[i].flags & SHF_ALLOC)
            print_section(out, " ", elf_section_name(elf, i), 0, elf->sections[i].size, map->objects[object].name);
    }
}

// From 1; 0 for a section that the linker made.
static uint64_t place_in(const ObjectSections *sections, const InputSection *section) {
    uintptr_t place = ((uintptr_t)section - (uintptr_t)sections->items) / sizeof *section;
    return place < sections->count ? place + 1 : 0;
}

// A symbol whose section was folded stands with the one that took its place, which may be in another object.
static MappedObject *index_objects(const Link *link) {
    MappedObject *objects = NEW_ARRAY(MappedObject, link->resolution->objects.count);
    for (size_t object = 0; object < link->resolution->objects.count; object++) {
        objects[object].name = unit_name(object_unit(link->resolution, object));
        for (uint32_t id = link->bindings->of[object].first_global; id < link->bindings->of[object].end; id++) {
            const InputSection *section = link->bindings->symbols[id].section;
            uint64_t place = section ? place_in(&link->sections->of[section->object], section) : 0;
            if (place != 0)
                PUSH(objects[section->object].symbols, place << 32 | id);
        }
    }
    for (size_t object = 0; object < link->resolution->objects.count; object++)
        radix_sort(objects[object].symbols.items, objects[object].symbols.count, 32);
    return objects;
}

static int compare_addresses(const void *left, const void *right, void *link) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    uint64_t a_address = definition_address(link, a), b_address = definition_address(link, b);
    if (a_address != b_address)
        return a_address < b_address ? -1 : 1;
    return a < b ? -1 : 1;
}

static void print_member(const Map *map, FILE *out, const InputSection *section, IdList *scratch) {
    const Link *link = map->link;
    const MappedObject *object = &map->objects[section->object];
    uint64_t place = place_in(&link->sections->of[section->object], section);
    print_section(out, " ", place ? section_name(link, section) : link->layout->outputs[section->output].name,
                  section->address, section->size, place ? object->name : "linker");
    scratch->count = 0;
    for (size_t i = lower_bound(object->symbols.items, object->symbols.count, place << 32);
         i < object->symbols.count && object->symbols.items[i] >> 32 == place; i++)
        PUSH(*scratch, (uint32_t)object->symbols.items[i]);
    if (scratch->count > 1)
        qsort_r(scratch->items, scratch->count, sizeof(uint32_t), compare_addresses, (void *)link);
    FOR_EACH (id, *scratch)
        print_symbol(link, out, *id);
}

static void print_members(const Map *map, FILE *out, Members members) {
    IdList scratch = {0};
    FOR_EACH (member, members)
        print_member(map, out, *member, &scratch);
}

static void print_task(void *context, size_t index) {
    const Map *map = context;
    const MapTask *task = &map->tasks.items[index];
    for (size_t object = task->objects.begin; object < task->objects.end; object++)
        print_discarded(map, task->out, object);
    print_members(map, task->out, task->members);
}

static void index_linker_symbols(Map *map) {
    const Bindings *bindings = map->link->bindings;
    FOR_EACH (symbol, map->link->linker_symbols->list) {
        uint32_t id = bindings->of[symbol->entry.unit].ids[symbol->entry.index];
        if (bindings->symbols[id].section == &symbol->anchor)
            PUSH(map->linker_symbols, (uint64_t)symbol->anchor.output << 32 | id);
    }
    radix_sort(map->linker_symbols.items, map->linker_symbols.count, 32);
}

static void print_linker_symbols(const Map *map, FILE *out, uint64_t output) {
    const uint64_t *symbols = map->linker_symbols.items;
    size_t count = map->linker_symbols.count;
    for (size_t i = lower_bound(symbols, count, output << 32); i < count && symbols[i] >> 32 == output; i++)
        print_symbol(map->link, out, (uint32_t)symbols[i]);
}

// Writes the heading to `out`, and leaves many members to tasks. Returns the stream that follows theirs.
static FILE *plan_output(Map *map, Document *document, FILE *out, uint32_t number) {
    const OutputSection *output = &map->link->layout->outputs[number];
    if (output->is_present) {
        fputc('\n', out);
        print_section(out, "", output->name, output->header.address, output->header.size, "");
    }
    if (output->generated_size != 0)
        print_section(out, " ", output->name, output->header.address, output->generated_size, "linker");
    // A stream takes several KiB, and there may be very many small sections.
    bool is_small = output->members.count < FEWEST_MEMBERS_OF_TASK;
    if (output->is_present && is_small)
        print_members(map, out, output->members);
    for (size_t task = 0; output->is_present && !is_small && task < divide_up(output->members.count, MEMBERS_PER_TASK);
         task++) {
        Range range = task_range(task, MEMBERS_PER_TASK, output->members.count);
        PUSH(map->tasks, (MapTask){out, {output->members.items + range.begin, range.end - range.begin}});
        out = document_add_part(document);
    }
    print_linker_symbols(map, out, number);
    return out;
}

void write_map(const Link *link, Document *document) {
    size_t object_count = link->resolution->objects.count;
    Map map = {link, index_objects(link)};
    index_linker_symbols(&map);

    FILE *out = document_add_part(document);
    print_reasons(link, out);
    fputs("\nDiscarded input sections\n\n", out);
    for (size_t task = 0; task < divide_up(object_count, OBJECTS_PER_TASK); task++) {
        PUSH(map.tasks, (MapTask){out, .objects = task_range(task, OBJECTS_PER_TASK, object_count)});
        out = document_add_part(document);
    }
    fputs("\nMemory Configuration\n\n"
          "Name             Origin             Length             Attributes\n"
          "*default*        0x0000000000000000 0xffffffffffffffff\n"
          "\nLinker script and memory map\n\n",
          out);
    FOR_EACH (path, link->inputs->paths)
        fprintf(out, "LOAD %s\n", *path);
    FOR_EACH (number, link->layout->order)
        out = plan_output(&map, document, out, *number);
    fprintf(out, "OUTPUT(%s %s)\n", link->options->output, link->target->format);
    parallel_for(map.tasks.count, print_task, &map);
}
