#include "sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <sanitizer/common_interface_defs.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// solink allows an output 1 GiB of padding. A request up to that is no finding, but to save time it fails.
#define LARGEST_GRANTED (16 * MIB)
#define LARGEST_REASONABLE (1100 * MIB)
#define MEMORY_LIMIT (256 * MIB)

enum { MOST_WORDS = 256, MOST_DESCRIPTORS = 64, MOST_FOLDERS = 12 };

extern uint8_t data_start[] __asm__("__start_program_data"), data_end[] __asm__("__stop_program_data");
extern uint8_t zeros_start[] __asm__("__start_program_zeros"), zeros_end[] __asm__("__stop_program_zeros");

static jmp_buf way_out;
static uint64_t opened; // a bit for each descriptor that the program has had
static void **blocks;
static size_t block_count, block_capacity, allocated, folder_count;
static char fence[PATH_MAX]; // the real path that writes must stay within, or empty

void sandbox_report(const char *finding) {
    __sanitizer_report_error_summary(finding);
    __sanitizer_print_stack_trace();
    abort();
}

void sandbox_exit(int status) {
    (void)status;
    longjmp(way_out, 1);
}

void *sandbox_calloc(size_t count, size_t size) {
    if (count * size > LARGEST_REASONABLE || allocated > MEMORY_LIMIT)
        sandbox_report("huge allocation");
    if (count * size > LARGEST_GRANTED)
        return NULL;
    allocated += count * size;
    if (block_count == block_capacity) {
        block_capacity = 2 * block_capacity + 1024;
        void **larger = reallocarray(blocks, block_capacity, sizeof *blocks);
        if (!larger)
            sandbox_report("out of memory");
        blocks = larger;
    }
    return blocks[block_count++] = calloc(count, size);
}

// The block may also come from the C library.
void sandbox_free(void *block) {
    for (size_t i = block_count; block && i-- > 0;) {
        if (blocks[i] == block) {
            blocks[i] = NULL;
            break;
        }
    }
    free(block);
}

// Behind a fence no path is refused, since that would hide the faults that the fence is there to find.
static bool is_allowed(const char *path) {
    errno = ENOENT;
    return *fence || (path[0] != '/' && !strstr(path, ".."));
}

// Reports a write to `path` before it happens, if the links on the way lead past the fence.
static void check_fence(int folder, Str path) {
    if (!*fence)
        return;
    char link[32], real[PATH_MAX];
    int place = openat(folder, path.size ? strndupa(path.data, path.size) : ".", O_PATH);
    if (place < 0)
        return;
    snprintf(link, sizeof link, "/proc/self/fd/%d", place);
    if (!realpath(link, real) || !starts_with(real, fence) || !strchr("/", real[strlen(fence)]))
        sandbox_report("a write outside the folder");
    close(place);
}

static bool may_write(int folder, const char *path) {
    check_fence(folder, (Str){path, (size_t)(base_name(path) - path)});
    return is_allowed(path);
}

// Few enough for any path through them to fit in PATH_MAX.
int sandbox_mkdirat(int folder, const char *path, mode_t mode) {
    return may_write(folder, path) && folder_count++ < MOST_FOLDERS ? mkdirat(folder, path, mode) : -1;
}

int sandbox_linkat(int from, const char *old, int to, const char *name, int flags) {
    return may_write(to, name) ? linkat(from, old, to, name, flags) : -1;
}

int sandbox_renameat2(int from, const char *old, int to, const char *name, unsigned flags) {
    return may_write(to, name) ? renameat2(from, old, to, name, flags) : -1;
}

int sandbox_openat(int folder, const char *path, int flags, ...) {
    bool writes = (flags & O_ACCMODE) != O_RDONLY, makes_file = (flags & O_EXCL) || (flags & O_TMPFILE) == O_TMPFILE;
    if (writes && !makes_file && *fence)
        sandbox_report("a write in place, which a link would lead out of the folder");
    if (writes && !may_write(folder, path))
        return -1;
    int descriptor = is_allowed(path) ? openat(folder, path, flags, 0600) : -1;
    if (descriptor >= MOST_DESCRIPTORS)
        sandbox_report("descriptor leak");
    if (descriptor >= 0)
        opened |= (uint64_t)1 << descriptor;
    return descriptor;
}

int sandbox_fallocate(off_t size) {
    if ((uint64_t)size > LARGEST_REASONABLE)
        sandbox_report("huge output");
    errno = ENOSPC;
    return (uint64_t)size > LARGEST_GRANTED ? -1 : 0;
}

// The sanitizer's memcpy would object to the guard zones between the variables.
static void copy_unchecked(volatile uint8_t *to, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        to[i] = from[i];
}

static void restore_variables(void) {
    static uint8_t *first_data;
    size_t data_size = (size_t)(data_end - data_start);
    if (!first_data)
        copy_unchecked(first_data = malloc(data_size), data_start, data_size);
    copy_unchecked(data_start, first_data, data_size);
    explicit_bzero(zeros_start, (size_t)(zeros_end - zeros_start));
    optind = 0;
}

void sandbox_call(void (*job)(const char *), const char *argument) {
    restore_variables();
    if (setjmp(way_out) == 0)
        job(argument);
    for (; opened != 0; opened &= opened - 1)
        close(__builtin_ctzll(opened));
    while (block_count != 0)
        free(blocks[--block_count]);
    allocated = folder_count = 0;
}

static void run_command(const char *command) {
    char *words[MOST_WORDS + 1], *rest = strcpy(sandbox_calloc(strlen(command) + 1, 1), command);
    int count = 0;
    while (count < MOST_WORDS && (words[count] = strtok_r(rest, " ", &rest)))
        count++;
    words[count] = NULL;
    program_main(count, words);
}

void sandbox_run(const char *command) {
    sandbox_call(run_command, command);
}

void sandbox_run_within(const char *command, const char *folder) {
    if (!realpath(folder, fence))
        sandbox_report("there is no such folder");
    sandbox_run(command);
    *fence = '\0';
}

void sandbox_put_file(const char *name, Bytes contents) {
    unlink(name);
    int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (descriptor < 0 || write(descriptor, contents.data, contents.size) != (ssize_t)contents.size)
        sandbox_report("cannot write the input");
    close(descriptor);
}
