#include "output_file.h"

#include "arena.h"
#include "input_file.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_BUFFERED_FILE (256 * KIB)
#define SLOW_TO_FREE_SIZE (1 * MIB)

typedef enum {
    UNNAMED, // O_TMPFILE: it cannot be left behind
    NAMED,   // a temporary beside the output
    STREAM,  // a device or a pipe
} OutputKind;

struct OutputState {
    const char *path;
    mode_t mode;
    OutputKind kind;
    int descriptor;
    bool is_mapped;
    bool replaces_large_file;
    Temporary temporary;
};

static const char *folder_prefix(const char *path) {
    return arena_text((Str){path, (size_t)(base_name(path) - path)});
}

static const char *temporary_name(const char *path) {
    static atomic_uint serial;
    return arena_format("%s.tmp-%x-%x", folder_prefix(path), (unsigned)getpid(), atomic_fetch_add(&serial, 1));
}

static Error open_named(OutputState *state) {
    state->kind = NAMED;
    do {
        const char *name = temporary_name(state->path);
        sigset_t saved;
        process_defer_signals(&saved);
        state->descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, state->mode);
        if (state->descriptor >= 0) {
            state->temporary = (Temporary){.folder = AT_FDCWD, .name = name};
            process_add_temporary(&state->temporary);
        }
        process_allow_signals(&saved);
    } while (state->descriptor < 0 && errno == EEXIST);
    return state->descriptor < 0 ? system_error() : NULL;
}

// /dev/stdout and its kin stand for a descriptor, even when that leads to a regular file.
static bool names_descriptor(const char *path) {
    return starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") || starts_with(path, "/proc/self/fd/");
}

static Error open_output(OutputState *state) {
    struct stat old;
    bool exists = stat(state->path, &old) == 0;
    if (exists && (!S_ISREG(old.st_mode) || names_descriptor(state->path))) {
        state->kind = STREAM;
        state->descriptor = open(state->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return state->descriptor < 0 ? system_error() : NULL;
    }
    state->replaces_large_file = exists && (size_t)old.st_size >= SLOW_TO_FREE_SIZE;
    state->descriptor =
        open(arena_format("%s.", folder_prefix(state->path)), O_RDWR | O_TMPFILE | O_CLOEXEC, state->mode);
    return state->descriptor < 0 ? open_named(state) : NULL;
}

static void map_output(OutputFile *file) {
    void *data = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->state->descriptor, 0);
    if (data == MAP_FAILED)
        return;
    if (!process_watch_mapping((Bytes){data, file->size}, file->state->path,
                               "cannot write: the disk is full or faulty")) {
        munmap(data, file->size);
        return;
    }
    madvise(data, file->size, MADV_HUGEPAGE);
    file->data = data;
    file->state->is_mapped = true;
}

// Reserving also spares ext4 the flush with which it answers a rename of unallocated data over an existing file.
// A file whose space cannot be reserved is not mapped, because only write() can then report a full disk.
static Error reserve(OutputFile *file) {
    if (file->state->kind == STREAM || file->size == 0)
        return NULL;
    if (fallocate(file->state->descriptor, 0, 0, (off_t)file->size) != 0)
        return errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? system_error() : NULL;
    if (file->state->kind == UNNAMED && file->size > LARGEST_BUFFERED_FILE)
        map_output(file);
    return NULL;
}

Error output_file_create(const char *path, size_t size, mode_t mode, OutputFile *file) {
    *file = (OutputFile){.size = size, .state = NEW(OutputState)};
    *file->state = (OutputState){.path = path, .mode = mode};
    Error error = open_output(file->state);
    if (!error)
        error = reserve(file);
    if (!error && !file->data)
        file->data = NEW_ARRAY(uint8_t, size);
    return error;
}

static Error write_data(const OutputFile *file) {
    for (size_t done = 0; done < file->size;) {
        ssize_t count = write(file->state->descriptor, file->data + done, file->size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return system_error();
    }
    return NULL;
}

// Before Linux 6.10, only the way through /proc is open to ordinary users.
static bool link_unnamed(int descriptor, const char *name) {
    if (linkat(descriptor, "", AT_FDCWD, name, AT_EMPTY_PATH) == 0)
        return true;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return errno == ENOENT && linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool replace_with_unnamed(const OutputState *state) {
    if (state->replaces_large_file)
        process_release_last(open(state->path, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    bool done;
    do {
        const char *name = temporary_name(state->path);
        sigset_t saved;
        process_defer_signals(&saved);
        done = link_unnamed(state->descriptor, name);
        if (done && rename(name, state->path) != 0) {
            int number = errno;
            unlink(name);
            errno = number;
            done = false;
        }
        process_allow_signals(&saved);
    } while (!done && errno == EEXIST);
    return done;
}

// NFS reports a failed write only when the file is closed.
static Error publish_named(OutputState *state) {
    if (close(state->descriptor) != 0)
        return system_error();
    sigset_t saved;
    process_defer_signals(&saved);
    bool done = rename(state->temporary.name, state->path) == 0;
    if (done)
        state->temporary.name = NULL;
    process_allow_signals(&saved);
    return done ? NULL : system_error();
}

static Error publish_unnamed(OutputFile *file) {
    OutputState *state = file->state;
    bool done = link_unnamed(state->descriptor, state->path) || (errno == EEXIST && replace_with_unnamed(state));
    int number = errno;
    close(state->descriptor);
    errno = number;
    if (done || (errno != ENOENT && errno != EPERM))
        return done ? NULL : system_error();

    // The file cannot be given a name, as in a chroot without /proc.
    Error error = open_named(state);
    if (!error)
        error = write_data(file);
    return error ? error : publish_named(state);
}

static Error publish(OutputFile *file) {
    switch (file->state->kind) {
    case UNNAMED:
        return publish_unnamed(file);
    case NAMED:
        return publish_named(file->state);
    default:
        return close(file->state->descriptor) == 0 ? NULL : system_error();
    }
}

Error output_file_commit(OutputFile *file) {
    Error error = file->state->is_mapped ? NULL : write_data(file);
    if (!error)
        error = publish(file);
    if (file->state->is_mapped)
        munmap(file->data, file->size);
    file->data = NULL;
    return error;
}
