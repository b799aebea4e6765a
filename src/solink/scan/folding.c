#include "scan/folding.h"

#include "parallel.h"
#include "scan/foldable.h"
#include "scan/frames.h"
#include "scan/merge.h"
#include "scan/partition.h"

#include <stdio.h>

enum { NO_NODE = 0, RECORD_BODY_OFFSET = 8 };
enum { SEEN = 1, SEEN_AGAIN = 2 };

typedef struct Unwinding {
    const InputSection *section;
    const FrameRecord *record;
    const struct Unwinding *next;
} Unwinding;

// A foldable section with the same bytes as another. Nodes are numbered in the order of the inputs, from 1.
typedef struct {
    InputSection *section;
    const Unwinding *unwinding;
    uint32_t contents;
} Node;

typedef struct {
    uint32_t *contents; // by place among its sections: the number of its bytes, or 0 if it is not foldable
    uint32_t *node_at;  // by the same
    uint32_t node_count, first_node;
} ObjectNodes;

typedef struct {
    const Link *link;
    Bindings *bindings;
    Foldable foldable;
    ObjectNodes *of;
    InternTable contents, shapes;
    _Atomic uint8_t *sightings; // by number of contents

    uint32_t node_count;
    Node *nodes;
    Edges *edges;
    uint32_t *classes;
    uint32_t *kept; // by node: the first of its class
} Folder;

// All that must be equal in two nodes, but for the other nodes that they refer to, which are their edges.
typedef struct {
    const Folder *folder;
    uint8_t *next;
    uint32_t *targets;
    uint32_t target_count;
} Shape;

typedef enum { TO_SYMBOL, TO_NODE, TO_SECTION, TO_PIECE } TargetKind;

typedef struct PACKED {
    uint64_t offset;
    uint32_t type;
    uint32_t kind : 2;   // a TargetKind
    uint32_t piece : 30; // its number in the pool
    uint64_t base;       // the symbol's id, the section, or the pool of the piece
    uint64_t value;
    int64_t addend;
    uint64_t symbol_size;
} Reference;

static void number_contents_task(void *context, size_t object) {
    Folder *folder = context;
    const ObjectSections *sections = &folder->link->sections->of[object];
    uint32_t *contents = folder->of[object].contents = NEW_ARRAY(uint32_t, sections->count);
    for (uint32_t place = 0; place < sections->count;) {
        Str batch[INTERN_BATCH];
        uint32_t places[INTERN_BATCH], numbers[INTERN_BATCH], count = 0;
        for (; place < sections->count && count < INTERN_BATCH; place++) {
            if (!atomic_load_explicit(&folder->foldable.of[object][place], memory_order_relaxed))
                continue;
            __builtin_prefetch(sections->items[place].data);
            batch[count] = (Str){(const char *)sections->items[place].data, sections->items[place].size};
            places[count++] = place;
        }
        intern_batch(&folder->contents, batch, count, numbers);
        for (uint32_t i = 0; i < count; i++) {
            contents[places[i]] = numbers[i];
            _Atomic uint8_t *sightings = &folder->sightings[numbers[i]];
            if (!(atomic_load_explicit(sightings, memory_order_relaxed) & SEEN_AGAIN) &&
                atomic_fetch_or(sightings, SEEN))
                atomic_fetch_or(sightings, SEEN_AGAIN);
        }
    }
}

static bool has_twin(const Folder *folder, uint32_t contents) {
    return atomic_load_explicit(&folder->sightings[contents], memory_order_relaxed) & SEEN_AGAIN;
}

static void count_nodes_task(void *context, size_t object) {
    const Folder *folder = context;
    uint32_t count = 0;
    for (uint32_t place = 0; place < folder->link->sections->of[object].count; place++)
        count += has_twin(folder, folder->of[object].contents[place]);
    folder->of[object].node_count = count;
}

static uint32_t node_of(const Folder *folder, const InputSection *section) {
    return folder->of[section->object].node_at[place_in_object(folder->link, section)];
}

static void attach_unwinding(const Folder *folder, const InputSection *section) {
    FOR_EACH (record, *section->frames) {
        uint32_t node = record->function ? node_of(folder, record->function) : NO_NODE;
        if (node == NO_NODE)
            continue;
        Unwinding *unwinding = NEW(Unwinding);
        *unwinding = (Unwinding){section, record, folder->nodes[node].unwinding};
        folder->nodes[node].unwinding = unwinding;
    }
}

static void make_nodes_task(void *context, size_t object) {
    const Folder *folder = context;
    const ObjectSections *sections = &folder->link->sections->of[object];
    ObjectNodes *own = &folder->of[object];
    own->node_at = NEW_ARRAY(uint32_t, sections->count);
    for (uint32_t place = 0, node = own->first_node; place < sections->count; place++) {
        if (has_twin(folder, own->contents[place])) {
            folder->nodes[node] = (Node){&sections->items[place], NULL, own->contents[place]};
            own->node_at[place] = node++;
        }
    }
    FOR_EACH (section, sections->special)
        if ((*section)->kind == SECTION_FRAMES && own->node_count != 0)
            attach_unwinding(folder, *section);
}

static void put(Shape *shape, const void *data, size_t size) {
    shape->next = mempcpy(shape->next, data, size);
}

// What the loader or the linker may redirect is known only by its symbol; anything else, by its place.
static void identify_target(Shape *shape, uint32_t id, Reference *reference) {
    const Link *link = shape->folder->link;
    const Binding *binding = &link->bindings->symbols[id];
    const InputSection *section = binding->section;
    Reach reach = link->bindings->reach[id];
    reference->base = id;
    if ((reach != REACH_LOCAL && reach != REACH_MERGED) || (binding->flags & BINDING_AT_ANCHOR) || !is_live(section))
        return;
    const ElfSymbol *symbol = entry_symbol(link->resolution, binding->entry);
    if (relocation_type(link->target, reference->type)->use == USE_NOTHING)
        reference->symbol_size = symbol->size;
    reference->value = symbol->value;

    if (section->kind == SECTION_MERGED) {
        if (reach == REACH_MERGED) {
            reference->value += (uint64_t)reference->addend;
            reference->addend = 0;
        }
        PiecePlace place = merged_piece_at(section->merged, reference->value);
        reference->kind = TO_PIECE;
        reference->base = (uintptr_t)section->merged->pool;
        reference->piece = place.number;
        reference->value = place.from_end;
        return;
    }
    uint32_t node = node_of(shape->folder, section);
    reference->kind = node == NO_NODE ? TO_SECTION : TO_NODE;
    reference->base = node == NO_NODE ? (uintptr_t)section : 0;
    if (node != NO_NODE)
        shape->targets[shape->target_count++] = node;
}

static void put_relocations(Shape *shape, const InputSection *section, uint32_t first, uint32_t count, uint64_t start) {
    const Link *link = shape->folder->link;
    const uint32_t *ids = link->bindings->of[section->object].ids;
    uint32_t symbol_count = object_unit(link->resolution, section->object)->symbols.count;
    put(shape, &count, sizeof count);
    for (uint32_t i = first; i < first + count; i++) {
        const ElfRela *relocation = &section->relocations[i];
        Reference reference = {
            .offset = relocation->offset - start, .type = relocation->type, .addend = relocation->addend};
        if (UNLIKELY(relocation->symbol >= symbol_count))
            reference.base = (uintptr_t)relocation; // it stays, for the scan to report
        else if (relocation->symbol != 0)           // each object's null symbol has an id of its own
            identify_target(shape, ids[relocation->symbol], &reference);
        put(shape, &reference, sizeof reference);
    }
}

// Without its pointer to the CIE. The padding at the end of a record differs with its place, and does nothing.
static void put_record(Shape *shape, const InputSection *section, const FrameRecord *record) {
    const uint8_t *body = section->data + record->offset + RECORD_BODY_OFFSET;
    uint32_t size = record->size - RECORD_BODY_OFFSET;
    while (size != 0 && body[size - 1] == 0)
        size--;
    put(shape, &size, sizeof size);
    put(shape, body, size);
    put_relocations(shape, section, record->first_relocation, record->relocation_count, record->offset);
}

static const FrameRecord *cie_of(const Unwinding *unwinding) {
    return unwinding->section->frames->cies.items[unwinding->record->cie].record;
}

static Str describe(const Folder *folder, uint32_t number) {
    const Node *node = &folder->nodes[number];
    const InputSection *section = node->section;
    const uint32_t traits[] = {node->contents, section->output,
                               section->flags & ~(uint32_t)(SHF_GROUP | SHF_GNU_RETAIN)};
    size_t size = sizeof traits + sizeof(uint32_t), references = section->relocation_count;
    for (const Unwinding *unwinding = node->unwinding; unwinding; unwinding = unwinding->next) {
        size += (size_t)unwinding->record->size + cie_of(unwinding)->size; // the two counts replace the two headers
        references += (size_t)unwinding->record->relocation_count + cie_of(unwinding)->relocation_count;
    }

    uint8_t *start = NEW_ARRAY(uint8_t, size + references * sizeof(Reference));
    Shape shape = {folder, start, NEW_ARRAY(uint32_t, references), 0};
    put(&shape, traits, sizeof traits);
    put_relocations(&shape, section, 0, section->relocation_count, 0);
    for (const Unwinding *unwinding = node->unwinding; unwinding; unwinding = unwinding->next) {
        put_record(&shape, unwinding->section, unwinding->record);
        put_record(&shape, unwinding->section, cie_of(unwinding));
    }
    folder->edges[number] = (Edges){shape.targets, shape.target_count};
    return (Str){(const char *)start, (size_t)(shape.next - start)};
}

static void describe_task(void *context, size_t task) {
    Folder *folder = context;
    Range batch = task_range(task, INTERN_BATCH, folder->node_count - 1);
    Str shapes[INTERN_BATCH];
    for (size_t i = batch.begin; i < batch.end; i++)
        __builtin_prefetch(folder->nodes[i + 1].section->relocations);
    for (size_t i = batch.begin; i < batch.end; i++)
        shapes[i - batch.begin] = describe(folder, (uint32_t)i + 1);
    intern_batch(&folder->shapes, shapes, batch.end - batch.begin, folder->classes + batch.begin + 1);
}

// Only sections with the same bytes as another are looked at any further.
static void find_nodes(Folder *folder) {
    size_t object_count = folder->link->resolution->objects.count;
    intern_reserve(&folder->contents, folder->foldable.most);
    folder->sightings = NEW_ARRAY(_Atomic uint8_t, folder->foldable.most + 1);
    parallel_for(object_count, number_contents_task, folder);
    parallel_for(object_count, count_nodes_task, folder);
    folder->node_count = 1;
    for (size_t object = 0; object < object_count; object++) {
        folder->of[object].first_node = folder->node_count;
        folder->node_count += folder->of[object].node_count;
    }
    folder->nodes = NEW_ARRAY(Node, folder->node_count);
    parallel_for(object_count, make_nodes_task, folder);
}

static void classify_nodes(Folder *folder) {
    folder->edges = NEW_ARRAY(Edges, folder->node_count);
    folder->classes = NEW_ARRAY(uint32_t, folder->node_count);
    intern_reserve(&folder->shapes, folder->node_count);
    parallel_for(divide_up(folder->node_count - 1, INTERN_BATCH), describe_task, folder);
    refine_partition(folder->edges, folder->classes, folder->node_count, intern_limit(&folder->shapes));
}

static void keep_first_of_each_class(Folder *folder) {
    uint32_t *first = NEW_ARRAY(uint32_t, intern_limit(&folder->shapes) + folder->node_count);
    folder->kept = NEW_ARRAY(uint32_t, folder->node_count);
    for (uint32_t node = 1; node < folder->node_count; node++) {
        uint32_t *kept = &first[folder->classes[node]];
        folder->kept[node] = *kept = *kept == NO_NODE ? node : *kept;
        if (*kept == node)
            continue;
        InputSection *folded = folder->nodes[node].section, *keeper = folder->nodes[*kept].section;
        keeper->alignment_log2 = (uint8_t)max_u64(keeper->alignment_log2, folded->alignment_log2);
        atomic_store_explicit(&folded->is_live, false, memory_order_relaxed);
    }
}

static void redirect_task(void *context, size_t object) {
    const Folder *folder = context;
    const ObjectBindings *own = &folder->bindings->of[object];
    for (uint32_t id = own->first; folder->of[object].node_count != 0 && id < own->end; id++) {
        Binding *binding = &folder->bindings->symbols[id];
        if (!binding->section || (binding->flags & BINDING_AT_ANCHOR))
            continue;
        uint32_t node = node_of(folder, binding->section);
        if (folder->kept[node] != node) {
            binding->section = folder->nodes[folder->kept[node]].section;
            binding->flags |= BINDING_FOLDED;
        }
    }
}

static void print_node(const Folder *folder, const char *verdict, uint32_t node) {
    const InputSection *section = folder->nodes[node].section;
    printf("%s section %s:(%s)\n", verdict, unit_name(object_unit(folder->link->resolution, section->object)),
           section_name(folder->link, section));
}

static void print_classes(const Folder *folder) {
    uint32_t *next = NEW_ARRAY(uint32_t, folder->node_count);
    for (uint32_t node = folder->node_count; node-- > 1;) {
        if (folder->kept[node] != node) {
            next[node] = next[folder->kept[node]];
            next[folder->kept[node]] = node;
        }
    }
    for (uint32_t node = 1; node < folder->node_count; node++) {
        if (folder->kept[node] != node || next[node] == NO_NODE)
            continue;
        print_node(folder, "selected", node);
        for (uint32_t other = next[node]; other != NO_NODE; other = next[other])
            print_node(folder, "  removing identical", other);
    }
}

void fold_sections(const Link *link, Bindings *bindings) {
    size_t object_count = link->resolution->objects.count;
    Folder folder = {link, bindings, find_foldable(link), NEW_ARRAY(ObjectNodes, object_count)};
    find_nodes(&folder);
    classify_nodes(&folder);
    keep_first_of_each_class(&folder);
    parallel_for(object_count, redirect_task, &folder);
    if (link->options->report.print_icf_sections)
        print_classes(&folder);
}
