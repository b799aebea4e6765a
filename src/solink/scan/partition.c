// Each round looks only at the nodes with an edge to one that has just moved, so a long chain costs no more than its
// length.
#include "scan/partition.h"

#include "intern_table.h"
#include "parallel.h"
#include "vector.h"

typedef struct {
    uint32_t size;
    uint32_t pending; // how many of its nodes this round looks at
    uint32_t largest; // the group of those that has the most
} Class;

// The pending nodes of one class whose edges agree.
typedef struct {
    uint32_t size;
    uint32_t class; // from 1; 0 until it is decided
} Group;

typedef struct {
    const Edges *edges;
    uint32_t *class_of;
    Class *classes;
    uint32_t next_class;
    uint32_t *first_source, *sources; // the edges, turned round
    bool *is_pending;

    // Of one round.
    IdList pending;
    InternTable signatures;
    uint32_t *group_of; // by place in `pending`
} Refinement;

static bool is_alone(const Refinement *work, uint32_t node) {
    return work->classes[work->class_of[node]].size == 1;
}

static void reverse_edges(Refinement *work, size_t node_count) {
    uint32_t *first = work->first_source = NEW_ARRAY(uint32_t, node_count + 1);
    FOR_EACH (node, work->pending)
        for (uint32_t i = 0; i < work->edges[*node].count; i++)
            first[work->edges[*node].targets[i]]++;
    for (size_t node = 0; node < node_count; node++)
        first[node + 1] += first[node];
    work->sources = NEW_ARRAY(uint32_t, first[node_count]);
    FOR_EACH (node, work->pending)
        for (uint32_t i = 0; i < work->edges[*node].count; i++)
            work->sources[--first[work->edges[*node].targets[i]]] = *node;
}

static void group_task(void *context, size_t task) {
    Refinement *work = context;
    Range batch = task_range(task, INTERN_BATCH, work->pending.count);
    Str signatures[INTERN_BATCH];
    for (size_t i = batch.begin; i < batch.end; i++) {
        uint32_t node = work->pending.items[i];
        Edges edges = work->edges[node];
        uint32_t *words = NEW_ARRAY(uint32_t, edges.count + 1);
        for (uint32_t edge = 0; edge < edges.count; edge++)
            words[edge] = work->class_of[edges.targets[edge]];
        words[edges.count] = work->class_of[node];
        signatures[i - batch.begin] = (Str){(const char *)words, (edges.count + 1) * sizeof *words};
    }
    intern_batch(&work->signatures, signatures, batch.end - batch.begin, work->group_of + batch.begin);
}

// A class stays with its nodes that were not looked at; if there are none, with its largest group.
static Group *choose_classes(Refinement *work) {
    Group *groups = NEW_ARRAY(Group, intern_limit(&work->signatures));
    for (size_t i = 0; i < work->pending.count; i++) {
        Class *class = &work->classes[work->class_of[work->pending.items[i]]];
        class->pending++;
        if (++groups[work->group_of[i]].size > groups[class->largest].size)
            class->largest = work->group_of[i];
    }
    FOR_EACH (node, work->pending) {
        Class *class = &work->classes[work->class_of[*node]];
        if (class->pending == class->size)
            groups[class->largest].class = work->class_of[*node] + 1;
        class->pending = class->largest = 0;
        work->is_pending[*node] = false;
    }
    return groups;
}

// Returns the nodes that moved.
static IdList split_classes(Refinement *work, Group *groups) {
    IdList moved = {0};
    for (size_t i = 0; i < work->pending.count; i++) {
        uint32_t node = work->pending.items[i];
        Group *group = &groups[work->group_of[i]];
        if (group->class == 0)
            group->class = ++work->next_class;
        if (group->class - 1 == work->class_of[node])
            continue;
        work->classes[work->class_of[node]].size--;
        work->class_of[node] = group->class - 1;
        work->classes[work->class_of[node]].size++;
        PUSH(moved, node);
    }
    return moved;
}

static void enqueue(Refinement *work, uint32_t node) {
    if (!work->is_pending[node] && !is_alone(work, node)) {
        work->is_pending[node] = true;
        PUSH(work->pending, node);
    }
}

void refine_partition(const Edges *edges, uint32_t *classes, size_t node_count, uint32_t class_limit) {
    Refinement work = {edges,
                       classes,
                       NEW_ARRAY(Class, class_limit + node_count),
                       class_limit,
                       .is_pending = NEW_ARRAY(bool, node_count),
                       .group_of = NEW_ARRAY(uint32_t, node_count)};
    for (uint32_t node = 0; node < node_count; node++)
        work.classes[classes[node]].size++;
    for (uint32_t node = 0; node < node_count; node++)
        if (edges[node].count != 0)
            enqueue(&work, node);
    reverse_edges(&work, node_count);

    while (work.pending.count != 0) {
        work.signatures = (InternTable){0};
        intern_reserve(&work.signatures, work.pending.count);
        parallel_for(divide_up(work.pending.count, INTERN_BATCH), group_task, &work);
        IdList moved = split_classes(&work, choose_classes(&work));
        work.pending.count = 0;
        FOR_EACH (node, moved)
            for (uint32_t i = work.first_source[*node]; i < work.first_source[*node + 1]; i++)
                enqueue(&work, work.sources[i]);
    }
}
