// The one way to use several cores. Until parallel_start is called, loops run on the calling thread, so that a small
// job starts no thread.
#pragma once

#include "base.h"

#define NO_TASK SIZE_MAX

typedef void ParallelTask(void *context, size_t index);

// Caps the number of threads, the caller included. 0, the default, follows the CPU affinity mask and Make's jobserver.
void parallel_set_limit(unsigned threads);

// Starts the workers, as many as the system will give. Later calls do nothing. Not for use inside a task.
void parallel_start(void);

// The caller and the workers that have been started.
unsigned parallel_thread_count(void);

// Calls task(context, i) for each i below count, and returns when all have ended. Inside a task, a loop runs on that
// task's thread.
//
// Each thread starts with a run of neighbouring tasks, and steals when it has finished them. So one loop after another
// gives a thread much the same objects: fetching from another core's cache can be slower than from memory.
void parallel_for(size_t count, ParallelTask *task, void *context);

// The index of the outermost task that this thread is running, or NO_TASK.
size_t parallel_current_task(void);

// Nanoseconds spent so far in loops of more than one task: the part of the run that more cores can shorten.
uint64_t parallel_elapsed(void);

uint64_t clock_nanoseconds(void);

// The items of one task, when `total` items are cut into tasks of `grain`.
typedef struct {
    size_t begin, end;
} Range;

static inline Range task_range(size_t index, size_t grain, size_t total) {
    return (Range){index * grain, min_u64((index + 1) * grain, total)};
}
