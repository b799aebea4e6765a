#include "parallel.h"

#include "diag.h"
#include "jobserver.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_THREAD_LIMIT = 32, // past this, the kernel's locks on the address space undo the gain
    WORKER_STACK_SIZE = 1 << 20,
    SPIN_NANOSECONDS = 300000, // most gaps between loops are shorter, and waking a sleeper takes about as long
};

// A word that threads wait on: first by spinning, then asleep.
typedef struct {
    _Alignas(64) atomic_uint value;
    atomic_uint sleepers;
} Signal;

typedef struct {
    ParallelTask *task;
    void *context;
    size_t count;
    _Alignas(64) atomic_size_t next;
} Loop;

static Signal generation;   // rises with each loop
static Signal busy_workers; // how many may still be looking at the current loop
static _Atomic(Loop *) current_loop;
static unsigned thread_limit, worker_count;
static uint64_t elapsed;
static _Thread_local size_t current_task = NO_TASK;

uint64_t clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void await_change(Signal *signal, unsigned seen) {
    uint64_t deadline = clock_nanoseconds() + SPIN_NANOSECONDS;
    while (atomic_load(&signal->value) == seen) {
        if (clock_nanoseconds() < deadline) {
            sched_yield();
            continue;
        }
        atomic_fetch_add(&signal->sleepers, 1);
        syscall(SYS_futex, &signal->value, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        atomic_fetch_sub(&signal->sleepers, 1);
    }
}

static void change(Signal *signal, int amount) {
    atomic_fetch_add(&signal->value, (unsigned)amount);
    if (atomic_load(&signal->sleepers) != 0)
        syscall(SYS_futex, &signal->value, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void run_tasks(Loop *loop) {
    while ((current_task = atomic_fetch_add_explicit(&loop->next, 1, memory_order_relaxed)) < loop->count)
        loop->task(loop->context, current_task);
    current_task = NO_TASK;
}

static void *work(void *unused) {
    for (;;) {
        unsigned seen = atomic_load(&generation.value);
        change(&busy_workers, 1);
        Loop *loop = atomic_load(&current_loop);
        if (loop)
            run_tasks(loop);
        change(&busy_workers, -1);
        await_change(&generation, seen);
    }
    return unused;
}

void parallel_set_limit(unsigned threads) {
    thread_limit = threads;
}

void parallel_start(void) {
    static bool started;
    if (started)
        return;
    started = true;

    cpu_set_t cpus;
    unsigned threads = thread_limit;
    if (threads == 0 && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        threads = 1 + jobserver_take((unsigned)min_u64((uint64_t)CPU_COUNT(&cpus), DEFAULT_THREAD_LIMIT) - 1);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
    pthread_t worker;
    while (worker_count + 1 < threads && pthread_create(&worker, &attributes, work, NULL) == 0)
        worker_count++;
    pthread_attr_destroy(&attributes);
}

// The caller waits only for workers that have joined the loop, so one that has no core holds nobody up.
static void run_with_workers(Loop *loop) {
    atomic_store(&current_loop, loop);
    change(&generation, 1);
    run_tasks(loop);
    atomic_store(&current_loop, NULL);
    for (unsigned busy; (busy = atomic_load(&busy_workers.value)) != 0;)
        await_change(&busy_workers, busy);
}

void parallel_for(size_t count, ParallelTask *task, void *context) {
    if (current_task != NO_TASK || count <= 1) {
        for (size_t i = 0; i < count; i++)
            task(context, i);
        return;
    }
    uint64_t start = clock_nanoseconds();
    Loop loop = {.task = task, .context = context, .count = count};
    if (worker_count == 0)
        run_tasks(&loop);
    else
        run_with_workers(&loop);
    elapsed += clock_nanoseconds() - start;
    diag_flush();
}

size_t parallel_current_task(void) {
    return current_task;
}

uint64_t parallel_elapsed(void) {
    return elapsed;
}
