#include "process.h"

#include "arena.h"
#include "diag.h"
#include "jobserver.h"
#include "parallel.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MAPPING_LIMIT = 48000,          // Linux allows 65,530 by default; the rest are for memory, threads and plugins
    LONG_RUN_NANOSECONDS = 3000000, // a shorter run has less to release than a child costs
    CHILD_STACK_SIZE = 16384,

};

typedef struct {
    _Atomic(const uint8_t *) start; // set last
    size_t size;
    const char *path, *cause;
} Mapping;

static Mapping mappings[MAPPING_LIMIT];
static atomic_size_t mapping_count;

// Its holder has blocked every signal, so a handler that waits for it cannot be waiting for its own thread.
static atomic_flag names_lock = ATOMIC_FLAG_INIT;
static Temporary *temporaries;

static atomic_int last_descriptor = -1;
static uint64_t start_time;

static void lock_names(void) {
    while (atomic_flag_test_and_set(&names_lock))
        sched_yield();
}

// A signal handler may not call readdir, which allocates.
static void empty_folder(const Temporary *temporary) {
    int folder = openat(temporary->folder, temporary->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[4 * KIB];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            unlinkat(folder, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(folder);
}

static void remove_temporary(const Temporary *temporary) {
    if (temporary->is_folder)
        empty_folder(temporary);
    unlinkat(temporary->folder, temporary->name, temporary->is_folder ? AT_REMOVEDIR : 0);
}

// Keeps the lock, so that no other thread makes a new file before the process ends.
static void clean_up(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    lock_names();
    for (const Temporary *temporary = temporaries; temporary; temporary = temporary->next)
        if (temporary->name)
            remove_temporary(temporary);
    jobserver_give_back();
}

static void die_by_signal(int number) {
    clean_up();
    signal(number, SIG_DFL);
    raise(number);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static _Noreturn void die_of_lost_mapping(const Mapping *mapping) {
    clean_up();
    const char *words[] = {diag_settings.program, ": error: ", mapping->path, ": ", mapping->cause, "\n"};
    struct iovec parts[COUNT_OF(words)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        parts[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    (void)!writev(STDERR_FILENO, parts, COUNT_OF(parts));
    _exit(EXIT_FAILURE);
}

// The newest mapping wins, because addresses are used again.
static void on_bus_error(int number, siginfo_t *info, void *context) {
    (void)context;
    for (size_t i = min_u64(atomic_load(&mapping_count), MAPPING_LIMIT); info->si_code > 0 && i-- > 0;) {
        const uint8_t *start = atomic_load(&mappings[i].start);
        if (start && (uintptr_t)info->si_addr - (uintptr_t)start < mappings[i].size)
            die_of_lost_mapping(&mappings[i]);
    }
    die_by_signal(number);
}

bool process_watch_mapping(Bytes mapping, const char *path, const char *cause) {
    size_t index = atomic_fetch_add(&mapping_count, 1);
    if (index >= MAPPING_LIMIT)
        return false;
    mappings[index].size = mapping.size;
    mappings[index].path = path;
    mappings[index].cause = cause;
    atomic_store(&mappings[index].start, mapping.data);
    return true;
}

static bool ends_process(int number) {
    static const int others[] = {SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (number == others[i])
            return false;
    return true;
}

static void catch_fatal_signals(void) {
    struct sigaction action = {.sa_handler = die_by_signal}, old;
    sigfillset(&action.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (ends_process(number) && sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(number, &action, NULL);
}

static void arrange_clean_up(void) {
    catch_fatal_signals();
    atexit(clean_up);
}

void process_defer_signals(sigset_t *saved) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, arrange_clean_up);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved);
    lock_names();
}

void process_allow_signals(const sigset_t *saved) {
    atomic_flag_clear(&names_lock);
    pthread_sigmask(SIG_SETMASK, saved, NULL);
}

void process_add_temporary(Temporary *temporary) {
    temporary->next = temporaries;
    temporaries = temporary;
}

// A file that took the number of a closed standard stream would receive its messages.
static void occupy_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)!open("/dev/null", O_RDONLY);
}

void process_start(const char *program) {
    jobserver_find();
    occupy_standard_descriptors();
    diag_settings.program = program;
    start_time = clock_nanoseconds();
    // Scratch memory that went back to the kernel would have to be faulted in again.
    mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_SCRATCH);
    mallopt(M_TRIM_THRESHOLD, 8 * LARGEST_KEPT_SCRATCH);
    signal(SIGXFSZ, SIG_IGN);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigaction(SIGBUS, &action, NULL);
}

void process_release_last(int descriptor) {
    int earlier = atomic_exchange(&last_descriptor, descriptor);
    if (earlier >= 0)
        close(earlier);
}

// The child. It shares the parent's memory, thread-local data included, so it makes only bare system calls.
static int outlive_parent(void *pipe_ends) {
    const int *ends = pipe_ends;
    int kept = atomic_load(&last_descriptor);
    syscall(SYS_dup3, ends[0], STDIN_FILENO, 0);
    syscall(SYS_dup3, kept >= 0 ? kept : ends[0], STDOUT_FILENO, 0);
    if (syscall(SYS_close_range, STDERR_FILENO, ~0U, 0) != 0)
        return 0;
    // A batch task does not take the core from the parent or its caller when it wakes.
    syscall(SYS_sched_setscheduler, 0, SCHED_BATCH, &(struct sched_param){0});
    char byte;
    syscall(SYS_read, STDIN_FILENO, &byte, 1);
    return 0;
}

// Memory is released when its last user exits, and a file when its last descriptor closes: let that be a child.
static void leave_release_to_child(void) {
    static _Alignas(64) char stack[CHILD_STACK_SIZE];
    static int ends[2];
    if (pipe2(ends, O_CLOEXEC) == 0)
        clone(outlive_parent, stack + sizeof stack, CLONE_VM | SIGCHLD, ends);
}

static bool is_sanitized(void) {
#if defined(ARENA_USES_MALLOC) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return true;
#else
    return false;
#endif
}

void process_finish(bool detach) {
    if (fflush(stdout) != 0 || ferror(stdout))
        diag_error("cannot write to standard output: %s", strerror(errno));
    diag_checkpoint();
    bool has_much_to_release = last_descriptor >= 0 || clock_nanoseconds() - start_time > LONG_RUN_NANOSECONDS;
    if (detach && has_much_to_release && !is_sanitized())
        leave_release_to_child();
    exit(EXIT_SUCCESS);
}
