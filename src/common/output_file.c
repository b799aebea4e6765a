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

typedef enum {
    UNNAMED, // O_TMPFILE: it cannot be left behind
    NAMED,   // a temporary beside the output
    STREAM,  // a device or a pipe
} OutputKind;

struct OutputState {
    OutputRequest request;
    OutputKind kind;
    int descriptor;
    bool is_mapped;
    bool replaces_file;
    Temporary temporary;
};

static const char *in_same_folder(const char *path, const char *name) {
    return arena_format("%.*s%s", (int)(base_name(path) - path), path, name);
}

static const char *temporary_name(const char *path) {
    static atomic_uint serial;
    return in_same_folder(path, arena_format(".tmp-%x-%x", (unsigned)getpid(), atomic_fetch_add(&serial, 1)));
}

static Error open_named(OutputState *state) {
    const OutputRequest *request = &state->request;
    state->kind = NAMED;
    do {
        const char *name = temporary_name(request->path);
        sigset_t saved;
        process_defer_signals(&saved);
        state->descriptor = openat(request->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, request->mode);
        if (state->descriptor >= 0) {
            state->temporary = (Temporary){.folder = request->folder, .name = name};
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
    const OutputRequest *request = &state->request;
    struct stat old;
    bool exists = request->policy != OUTPUT_KEEP_OLD && fstatat(request->folder, request->path, &old, 0) == 0;
    if (exists && request->policy == OUTPUT_REPLACE_FILE &&
        (!S_ISREG(old.st_mode) || names_descriptor(request->path))) {
        state->kind = STREAM;
        state->descriptor = openat(request->folder, request->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return state->descriptor < 0 ? system_error() : NULL;
    }
    state->replaces_file = exists;
    const char *folder = in_same_folder(request->path, ".");
    state->descriptor = openat(request->folder, folder, O_RDWR | O_TMPFILE | O_CLOEXEC, request->mode);
    return state->descriptor < 0 ? open_named(state) : NULL;
}

// Reserving also spares ext4 the flush with which it answers a rename of unallocated data over an existing file.
static Error reserve(const OutputState *state, size_t size, bool *is_reserved) {
    *is_reserved = false;
    if (state->kind == STREAM || size == 0)
        return NULL;
    *is_reserved = fallocate(state->descriptor, 0, 0, (off_t)size) == 0;
    return !*is_reserved && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) ? system_error() : NULL;
}

static void map_output(OutputFile *file) {
    void *data = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->state->descriptor, 0);
    if (data == MAP_FAILED)
        return;
    const char *cause = "cannot write: the disk is full or faulty";
    if (!process_watch_mapping((Bytes){data, file->size}, file->state->request.path, cause)) {
        munmap(data, file->size);
        return;
    }
    madvise(data, file->size, MADV_HUGEPAGE);
    madvise(data, file->size, MADV_RANDOM); // or each fault also clears the next page, which another thread will fill
    file->data = data;
    file->state->is_mapped = true;
}

static OutputState *new_state(const OutputRequest *request) {
    OutputState *state = NEW(OutputState);
    state->request = *request;
    return state;
}

Error output_file_request(const OutputRequest *request, size_t size, OutputFile *file) {
    *file = (OutputFile){.size = size, .state = new_state(request)};
    bool is_reserved;
    Error error = open_output(file->state);
    if (!error)
        error = reserve(file->state, size, &is_reserved);
    if (error)
        return error;
    // Without reserved space on a local disk, only write() can report that the disk is full.
    if (is_reserved && file->state->kind == UNNAMED && size > LARGEST_BUFFERED_FILE)
        map_output(file);
    if (!file->data)
        file->data = NEW_ARRAY(uint8_t, size);
    return NULL;
}

Error output_file_create(const char *path, size_t size, mode_t mode, OutputFile *file) {
    return output_file_request(&(OutputRequest){.folder = AT_FDCWD, .path = path, .mode = mode}, size, file);
}

void output_file_release(const OutputFile *file, size_t offset, size_t size) {
    if (file->state->is_mapped)
        input_file_release((Bytes){file->data + offset, size});
}

static Error write_contents(int descriptor, Bytes contents) {
    for (size_t done = 0; done < contents.size;) {
        ssize_t count = write(descriptor, contents.data + done, contents.size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno == EFAULT ? "an input shrank while it was being read" : system_error();
    }
    return NULL;
}

// Filesystems without owners or modes refuse with EPERM, which is no reason to fail.
static Error set_attributes(const OutputState *state) {
    const OutputRequest *request = &state->request;
    if (request->owner && fchown(state->descriptor, request->owner->st_uid, request->owner->st_gid) != 0)
        (void)!fchown(state->descriptor, (uid_t)-1, request->owner->st_gid);
    if (request->ignores_umask && fchmod(state->descriptor, request->mode) != 0 && errno != EPERM && errno != ENOTSUP)
        return system_error();
    if (request->modified &&
        futimens(state->descriptor, (struct timespec[]){*request->modified, *request->modified}) != 0)
        return system_error();
    return NULL;
}

static void close_quietly(int descriptor) {
    int number = errno;
    close(descriptor);
    errno = number;
}

static void unlink_quietly(int folder, const char *name) {
    int number = errno;
    unlinkat(folder, name, 0);
    errno = number;
}

// Before Linux 6.10, only the way through /proc is open to ordinary users.
static bool link_unnamed(const OutputState *state, const char *name) {
    if (linkat(state->descriptor, "", state->request.folder, name, AT_EMPTY_PATH) == 0)
        return true;
    if (errno != ENOENT)
        return false;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", state->descriptor);
    return linkat(AT_FDCWD, link, state->request.folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool replace_with_unnamed(const OutputState *state) {
    const OutputRequest *request = &state->request;
    // Freeing even one block can wait for the disk, on a filesystem that discards what it frees.
    process_release_last(openat(request->folder, request->path, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    bool done;
    do {
        const char *name = temporary_name(request->path);
        sigset_t saved;
        process_defer_signals(&saved);
        done = link_unnamed(state, name);
        if (done && renameat(request->folder, name, request->folder, request->path) != 0) {
            unlink_quietly(request->folder, name);
            done = false;
        }
        process_allow_signals(&saved);
    } while (!done && errno == EEXIST);
    return done;
}

static bool publish_unnamed(const OutputState *state) {
    if (state->replaces_file)
        return replace_with_unnamed(state);
    if (link_unnamed(state, state->request.path))
        return true;
    return errno == EEXIST && state->request.policy != OUTPUT_KEEP_OLD && replace_with_unnamed(state);
}

// NFS has links but no RENAME_NOREPLACE; FAT has the reverse.
static bool rename_temporary(const OutputRequest *request, const char *name) {
    int folder = request->folder;
    if (request->policy != OUTPUT_KEEP_OLD)
        return renameat(folder, name, folder, request->path) == 0;
    if (linkat(folder, name, folder, request->path, 0) == 0)
        return unlinkat(folder, name, 0), true;
    return errno != EEXIST && renameat2(folder, name, folder, request->path, RENAME_NOREPLACE) == 0;
}

// Renames the temporary, or removes it if that or an earlier step fails.
static Error settle_temporary(OutputState *state, Error error) {
    sigset_t saved;
    process_defer_signals(&saved);
    bool done = !error && rename_temporary(&state->request, state->temporary.name);
    if (!done)
        unlink_quietly(state->request.folder, state->temporary.name);
    state->temporary.name = NULL;
    process_allow_signals(&saved);
    return done || error ? error : system_error();
}

// NFS reports a failed write only when the file is closed.
static Error finish_by_closing(OutputState *state, Bytes contents) {
    Error error = write_contents(state->descriptor, contents);
    if (!error && state->kind == NAMED)
        error = set_attributes(state);
    if (error)
        close_quietly(state->descriptor);
    else if (close(state->descriptor) != 0)
        error = system_error();
    return state->kind == STREAM ? error : settle_temporary(state, error);
}

static Error finish(OutputState *state, Bytes contents) {
    if (state->kind != UNNAMED)
        return finish_by_closing(state, contents);
    Error error = state->is_mapped ? NULL : write_contents(state->descriptor, contents);
    if (!error)
        error = set_attributes(state);
    bool done = !error && publish_unnamed(state);
    close_quietly(state->descriptor);
    if (done || error)
        return error;
    if (errno != ENOENT && errno != EPERM)
        return system_error();

    // The file cannot be given a name, as in a chroot without /proc.
    error = open_named(state);
    return error ? error : finish_by_closing(state, contents);
}

Error output_file_commit(OutputFile *file) {
    Error error = finish(file->state, (Bytes){file->data, file->size});
    if (file->state->is_mapped)
        munmap(file->data, file->size);
    file->data = NULL;
    return error;
}

Error output_file_write(const OutputRequest *request, Bytes contents) {
    OutputState *state = new_state(request);
    bool is_reserved;
    Error error = open_output(state);
    if (error)
        return error;
    if (state->replaces_file || contents.size > LARGEST_BUFFERED_FILE)
        error = reserve(state, contents.size, &is_reserved);
    if (!error)
        return finish(state, contents);
    close_quietly(state->descriptor);
    return state->kind == NAMED ? settle_temporary(state, error) : error;
}
