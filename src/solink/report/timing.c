#include "report/timing.h"

#include "parallel.h"
#include "vector.h"

#include <stdio.h>

typedef struct {
    const char *name;
    uint64_t wall, parallel; // running totals, in nanoseconds
} Mark;

static VECTOR(Mark) marks;

void timing_start(void) {
    PUSH(marks, (Mark){"", clock_nanoseconds(), parallel_elapsed()});
}

void phase_done(const char *name) {
    if (marks.count != 0)
        PUSH(marks, (Mark){name, clock_nanoseconds(), parallel_elapsed()});
}

static void print_row(const char *name, const Mark *from, const Mark *to) {
    double wall = (double)(to->wall - from->wall) / 1e6, serial = wall - (double)(to->parallel - from->parallel) / 1e6;
    fprintf(stderr, "%-18s %9.2f %9.2f\n", name, wall, serial);
}

void timing_print(void) {
    if (marks.count == 0)
        return;
    fprintf(stderr, "%-18s %9s %9s\n", "phase", "wall ms", "serial ms");
    for (size_t i = 1; i < marks.count; i++)
        print_row(marks.items[i].name, &marks.items[i - 1], &marks.items[i]);
    print_row("total", &marks.items[0], &marks.items[marks.count - 1]);
}
