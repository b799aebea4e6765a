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
    MOST_THREADS = 256,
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
} Loop;

// The tasks that one thread has yet to start: the first in the low half of the word, and the end in the high half.
typedef struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t tasks;
} Share;

static Share shares[MOST_THREADS];
static Signal generation;   // rises with each loop
static Signal busy_workers; // how many may still be looking at the current loop
static _Atomic(Loop *) current_loop;
static unsigned thread_limit;
static atomic_uint thread_count = 1;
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

static uint64_t pack(uint64_t first, uint64_t end) {
    return end << 32 | first;
}

static bool take_first(Share *share, size_t *task) {
    uint64_t seen = atomic_load(&share->tasks);
    while ((uint32_t)seen != seen >> 32) {
        if (atomic_compare_exchange_weak(&share->tasks, &seen, seen + 1)) {
            *task = (uint32_t)seen;
            return true;
        }
    }
    return false;
}

// Moves the later half of another thread's tasks to `own`, which is empty.
static bool steal(Share *own) {
    unsigned count = atomic_load(&thread_count);
    for (unsigned step = 1; step < count; step++) {
        Share *victim = &shares[((size_t)(own - shares) + step) % count];
        uint64_t seen = atomic_load(&victim->tasks);
        while ((uint32_t)seen != seen >> 32) {
            uint64_t first = (uint32_t)seen, end = seen >> 32, middle = first + (end - first) / 2;
            if (atomic_compare_exchange_weak(&victim->tasks, &seen, pack(first, middle))) {
                atomic_store(&own->tasks, pack(middle, end));
                return true;
            }
        }
    }
    return false;
}

static void run_tasks(const Loop *loop, Share *own) {
    do {
        while (take_first(own, &current_task))
            loop->task(loop->context, current_task);
    } while (steal(own));
    current_task = NO_TASK;
}

static void *work(void *share) {
    for (;;) {
        unsigned seen = atomic_load(&generation.value);
        change(&busy_workers, 1);
        Loop *loop = atomic_load(&current_loop);
        if (loop)
            run_tasks(loop, share);
        change(&busy_workers, -1);
        await_change(&generation, seen);
    }
    return NULL;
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
    while (thread_count < min_u64(threads, MOST_THREADS) &&
           pthread_create(&worker, &attributes, work, &shares[thread_count]) == 0)
        thread_count++;
    pthread_attr_destroy(&attributes);
}

unsigned parallel_thread_count(void) {
    return thread_count;
}

// The caller waits only for workers that have joined the loop, so one that has no core holds nobody up.
static void run_with_workers(Loop *loop, uint64_t count) {
    for (uint64_t i = 0, threads = thread_count; i < threads; i++)
        atomic_store(&shares[i].tasks, pack(divide_up(count * i, threads), divide_up(count * (i + 1), threads)));
    atomic_store(&current_loop, loop);
    change(&generation, 1);
    run_tasks(loop, shares);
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
    if (count > UINT32_MAX)
        diag_fatal("the job is too large: it has over %u parts", UINT32_MAX);
    run_with_workers(&(Loop){task, context}, count);
    elapsed += clock_nanoseconds() - start;
    diag_flush();
}

size_t parallel_current_task(void) {
    return current_task;
}

uint64_t parallel_elapsed(void) {
    return elapsed;
}
