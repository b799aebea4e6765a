// Puts each live input section into its output section: count, sum, fill.
#include "layout/layout.h"
#include "layout/member_order.h"
#include "parallel.h"
#include "synthetic/copies.h"

// Each task has a counter for every bin, so there are fewer tasks when there are very many bins.
enum { MOST_TASKS = 64, MOST_COUNTERS = 1 << 20, OBJECTS_PER_TASK = 8 };

typedef struct {
    const Link *link;
    size_t bin_count;
    size_t objects_per_task;
    uint32_t *counters; // by task, then by bin: first counts, then the next place in `members`
    InputSection **members;
} Gathering;

// A bin is an output section, or one part of .text.
static size_t bin_of(uint32_t output, unsigned part) {
    return output + (output > OUT_TEXT ? PART_COUNT - 1 : output == OUT_TEXT ? part : 0);
}

static void sort_into_bins(const Gathering *work, InputSection *section, uint32_t *counters) {
    if (!is_live(section))
        return;
    uint32_t place = counters[bin_of(section->output, section->part)]++;
    if (work->members)
        work->members[place] = section;
}

static void gather_task(void *context, size_t task) {
    const Gathering *work = context;
    const Link *link = work->link;
    uint32_t *counters = work->counters + task * work->bin_count;
    Range objects = task_range(task, work->objects_per_task, link->resolution->objects.count);
    for (size_t object = objects.begin; object < objects.end; object++)
        FOR_EACH (section, link->sections->of[object])
            sort_into_bins(work, section, counters);
    if (objects.end == link->resolution->objects.count)
        FOR_EACH (copy, link->copies->sections)
            sort_into_bins(work, *copy, counters);
}

Layout *gather_outputs(const Link *link) {
    Layout *layout = NEW(Layout);
    layout->output_count = (uint32_t)link->sections->output_names.count;
    layout->outputs = NEW_ARRAY(OutputSection, layout->output_count);

    size_t object_count = link->resolution->objects.count, bin_count = bin_of(layout->output_count, 0);
    size_t most_tasks = min_u64(MOST_TASKS, divide_up(MOST_COUNTERS, bin_count));
    Gathering work = {link, bin_count, max_u64(divide_up(object_count, most_tasks), OBJECTS_PER_TASK), NULL, NULL};
    size_t task_count = divide_up(object_count, work.objects_per_task);
    work.counters = NEW_ARRAY(uint32_t, task_count * bin_count);
    parallel_for(task_count, gather_task, &work);

    uint32_t *starts = NEW_ARRAY(uint32_t, bin_count + 1), next = 0;
    for (size_t bin = 0; bin < bin_count; starts[++bin] = next) {
        for (size_t task = 0; task < task_count; task++) {
            uint32_t count = work.counters[task * bin_count + bin];
            work.counters[task * bin_count + bin] = next;
            next += count;
        }
    }
    work.members = NEW_ARRAY(InputSection *, next);
    parallel_for(task_count, gather_task, &work);

    for (uint32_t output = 0; output < layout->output_count; output++) {
        uint32_t start = starts[bin_of(output, 0)], end = starts[bin_of(output + 1, 0)];
        layout->outputs[output] = (OutputSection){.name = link->sections->output_names.items[output],
                                                  .members = {work.members + start, end - start}};
    }
    order_members(link, layout);
    for (OutputSection *section = layout->outputs; section != layout->outputs + layout->output_count; section++)
        section->first_input = section->members.count != 0 ? section->members.items[0] : NULL;
    return layout;
}
