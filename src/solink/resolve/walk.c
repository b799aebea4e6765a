// The order in which inputs are visited. GNU ld goes round a group until a round adds nothing. A queue ordered by
// (round, step) makes the same visits, less those that could add nothing.
#include "resolve/resolver.h"

static size_t progress_made(const Resolver *resolver) {
    return resolver->wanted.count + resolver->result->objects.count;
}

static void visit(Resolver *resolver, const InputStep *step) {
    if (step->kind == STEP_ARCHIVE)
        resolver_visit_archive(resolver, step->archive);
    else if (step->kind == STEP_LIBRARY)
        resolver_visit_library(resolver, step);
    else if (step->kind == STEP_ASSIGNMENT)
        resolver_visit_assignment(resolver, step->assignment);
}

// Queues the next turn, after the visit `now`, of each of `steps` from `first` on.
// Those before `first` must come first.
static void schedule(Queue *agenda, uint64_t now, const IdList *steps, uint32_t first) {
    for (size_t i = steps->count; i-- > 0 && steps->items[i] >= first;)
        queue_push(agenda, ((now >> 32) + (steps->items[i] <= (uint32_t)now)) << 32 | steps->items[i]);
}

void resolver_revisit(Resolver *resolver, uint32_t first, uint32_t end) {
    const InputStep *steps = resolver->inputs->steps.items;
    Queue agenda = {0};
    for (uint32_t step = first; step < end; step++)
        if (steps[step].kind == STEP_ARCHIVE || steps[step].kind == STEP_LIBRARY)
            PUSH(agenda, step);

    IdList idle_libraries = {0}; // any progress may make one needed
    resolver->woken.count = 0;
    while (agenda.count != 0) {
        uint64_t now = queue_pop(&agenda);
        const InputStep *step = &steps[(uint32_t)now];
        size_t before = progress_made(resolver);
        visit(resolver, step);
        resolver_queue_wanted(resolver, NULL, 0);
        FOR_EACH (archive, resolver->woken)
            schedule(&agenda, now, &resolver->archives[*archive].steps, first);
        resolver->woken.count = 0;
        if (progress_made(resolver) != before) {
            schedule(&agenda, now, &idle_libraries, first);
            idle_libraries.count = 0;
        } else if (step->kind == STEP_LIBRARY && step->flags.as_needed) {
            PUSH(idle_libraries, (uint32_t)now);
        }
    }
}

void resolver_walk(Resolver *resolver) {
    IdList open_groups = {0};
    for (uint32_t i = 0; i < resolver->inputs->steps.count; i++) {
        const InputStep *step = &resolver->inputs->steps.items[i];
        if (step->kind == STEP_ARCHIVE)
            PUSH(resolver->archives[step->archive->number].steps, i);
        if (step->kind == STEP_OBJECT)
            resolver_add_object(resolver, step->unit, 0);
        else if (step->kind == STEP_GROUP_START)
            PUSH(open_groups, i);
        else if (step->kind == STEP_GROUP_END && open_groups.count != 0)
            resolver_revisit(resolver, open_groups.items[--open_groups.count], i);
        else
            visit(resolver, step);
    }
}
