// Usage: timer COMMAND... ['&&' COMMAND...]...
//
// Runs the commands in turn, without their standard output, and prints the wall time in nanoseconds, the CPU time in
// microseconds and the peak memory in KiB. Python cannot do this: its own size counts towards a child's peak, and
// starting a process takes it longer than a small link.
#include "parallel.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t microseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static void run(char **command, const posix_spawn_file_actions_t *actions) {
    pid_t child;
    int status, error = posix_spawnp(&child, command[0], actions, NULL, command, environ);
    if (error)
        errx(1, "%s: %s", command[0], strerror(error));
    if (waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", command[0]);
}

int main(int argc, char **argv) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    uint64_t start = clock_nanoseconds();
    for (int first = 1, end = 1; first < argc; first = ++end) {
        while (end < argc && !text_equal(argv[end], "&&"))
            end++;
        argv[end] = NULL;
        run(argv + first, &actions);
    }
    uint64_t wall = clock_nanoseconds() - start;

    // A child that a tool left to clean up must not take a core from the next tool.
    while (wait(NULL) > 0)
        continue;
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%" PRIu64 " %" PRIu64 " %ld\n", wall, microseconds(usage.ru_utime) + microseconds(usage.ru_stime),
           usage.ru_maxrss);
    return 0;
}
