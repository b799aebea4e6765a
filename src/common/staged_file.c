#include "staged_file.h"

#include "arena.h"
#include "diag.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define LARGEST_COPY (1024 * MIB)

static const char *in_same_folder(const char *path, const char *name) {
    return arena_format("%.*s%s", (int)(base_name(path) - path), path, name);
}

static const char *temporary_name(const char *path) {
    static atomic_uint serial;
    return in_same_folder(path, arena_format(".tmp-%x-%x", (unsigned)getpid(), atomic_fetch_add(&serial, 1)));
}

static Error open_named(StagedFile *file) {
    const OutputRequest *request = &file->request;
    file->kind = STAGED_NAMED;
    do {
        const char *name = temporary_name(request->path);
        sigset_t saved;
        process_defer_signals(&saved);
        file->descriptor = openat(request->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, request->mode);
        if (file->descriptor >= 0) {
            file->temporary = (Temporary){.folder = request->folder, .name = name};
            process_add_temporary(&file->temporary);
        }
        process_allow_signals(&saved);
    } while (file->descriptor < 0 && errno == EEXIST);
    return file->descriptor < 0 ? system_error() : NULL;
}

// /dev/stdout and its kin stand for a descriptor, even when that leads to a regular file.
static bool names_descriptor(const char *path) {
    return starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") || starts_with(path, "/proc/self/fd/");
}

Error staged_file_open(StagedFile *file, const OutputRequest *request) {
    file->request = *request;
    struct stat old;
    bool exists = request->policy != OUTPUT_KEEP_OLD && fstatat(request->folder, request->path, &old, 0) == 0;
    if (exists && request->policy == OUTPUT_REPLACE_FILE &&
        (!S_ISREG(old.st_mode) || names_descriptor(request->path))) {
        file->kind = STAGED_STREAM;
        file->descriptor = openat(request->folder, request->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return file->descriptor < 0 ? system_error() : NULL;
    }
    file->replaces_file = exists;
    const char *folder = in_same_folder(request->path, ".");
    file->descriptor = openat(request->folder, folder, O_RDWR | O_TMPFILE | O_CLOEXEC, request->mode);
    return file->descriptor < 0 ? open_named(file) : NULL;
}

// Filesystems without owners or modes refuse with EPERM, which is no reason to fail.
static Error set_attributes(const StagedFile *file) {
    const OutputRequest *request = &file->request;
    if (request->owner && fchown(file->descriptor, request->owner->st_uid, request->owner->st_gid) != 0)
        (void)!fchown(file->descriptor, (uid_t)-1, request->owner->st_gid);
    if (request->ignores_umask && fchmod(file->descriptor, request->mode) != 0 && errno != EPERM && errno != ENOTSUP)
        return system_error();
    if (request->modified &&
        futimens(file->descriptor, (struct timespec[]){*request->modified, *request->modified}) != 0)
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
static bool link_unnamed(const StagedFile *file, const char *name) {
    if (linkat(file->descriptor, "", file->request.folder, name, AT_EMPTY_PATH) == 0)
        return true;
    if (errno != ENOENT)
        return false;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, link, file->request.folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool replace_with_unnamed(const StagedFile *file) {
    const OutputRequest *request = &file->request;
    // Freeing even one block can wait for the disk, on a filesystem that discards what it frees.
    process_release_last(openat(request->folder, request->path, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    bool done;
    do {
        const char *name = temporary_name(request->path);
        sigset_t saved;
        process_defer_signals(&saved);
        done = link_unnamed(file, name);
        if (done && renameat(request->folder, name, request->folder, request->path) != 0) {
            unlink_quietly(request->folder, name);
            done = false;
        }
        process_allow_signals(&saved);
    } while (!done && errno == EEXIST);
    return done;
}

static bool publish_unnamed(const StagedFile *file) {
    if (file->replaces_file)
        return replace_with_unnamed(file);
    if (link_unnamed(file, file->request.path))
        return true;
    return errno == EEXIST && file->request.policy != OUTPUT_KEEP_OLD && replace_with_unnamed(file);
}

// NFS has links but no RENAME_NOREPLACE; FAT has the reverse. The shared folders of some virtual machines have neither,
// but the kernel refuses the flag only after it has found the name free.
static bool rename_temporary(const OutputRequest *request, const char *name) {
    int folder = request->folder;
    if (request->policy != OUTPUT_KEEP_OLD)
        return renameat(folder, name, folder, request->path) == 0;
    if (linkat(folder, name, folder, request->path, 0) == 0)
        return unlinkat(folder, name, 0), true;
    if (errno == EEXIST)
        return false;
    return renameat2(folder, name, folder, request->path, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && renameat(folder, name, folder, request->path) == 0);
}

// Renames the temporary, or removes it if that or an earlier step fails.
static Error settle_temporary(StagedFile *file, Error error) {
    sigset_t saved;
    process_defer_signals(&saved);
    bool done = !error && rename_temporary(&file->request, file->temporary.name);
    if (!done)
        unlink_quietly(file->request.folder, file->temporary.name);
    file->temporary.name = NULL;
    process_allow_signals(&saved);
    return done || error ? error : system_error();
}

// NFS reports a failed write only when the file is closed.
static Error finish_by_closing(StagedFile *file, Error error) {
    if (!error && file->kind == STAGED_NAMED)
        error = set_attributes(file);
    if (error)
        close_quietly(file->descriptor);
    else if (close(file->descriptor) != 0)
        error = system_error();
    return file->kind == STAGED_STREAM ? error : settle_temporary(file, error);
}

// For a file that cannot be given a name, as in a chroot without /proc.
static Error finish_by_copying(StagedFile *file) {
    int unnamed = file->descriptor;
    Error error = open_named(file);
    if (error)
        return error;
    off_t done = 0;
    ssize_t count;
    do
        count = sendfile(file->descriptor, unnamed, &done, LARGEST_COPY);
    while (count > 0);
    return finish_by_closing(file, count < 0 ? system_error() : NULL);
}

static Error finish_unnamed(StagedFile *file) {
    Error error = set_attributes(file);
    if (error || publish_unnamed(file))
        return error;
    return errno == ENOENT || errno == EPERM ? finish_by_copying(file) : system_error();
}

Error staged_file_close(StagedFile *file, Error error) {
    if (file->kind != STAGED_UNNAMED)
        return finish_by_closing(file, error);
    int unnamed = file->descriptor;
    if (!error)
        error = finish_unnamed(file);
    close_quietly(unnamed);
    return error;
}
