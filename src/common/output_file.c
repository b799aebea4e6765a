#include "output_file.h"

#include "arena.h"
#include "input_file.h"
#include "parallel.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define LARGEST_BUFFERED_FILE (256 * KIB)

// The page cache takes memory in blocks as large as a write. Much larger ones are often slow to come by.
#define LARGEST_WRITE (512 * KIB)

// A write spares the kernel the page faults and the clearing that a mapping needs, but writes to one file take turns.
enum { MOST_WRITING_THREADS = 4 };

typedef enum {
    UNNAMED, // O_TMPFILE: it cannot be left behind
    NAMED,   // a temporary beside the output
    STREAM,  // a device or a pipe
} OutputKind;

struct OutputFile {
    OutputRequest request;
    OutputKind kind;
    int descriptor;
    size_t size;
    uint8_t *contents; // NULL if each piece is written as it comes
    bool is_reserved, is_mapped;
    bool replaces_file;
    atomic_int write_failure; // an errno
    Temporary temporary;
};

static const char *in_same_folder(const char *path, const char *name) {
    return arena_format("%.*s%s", (int)(base_name(path) - path), path, name);
}

static const char *temporary_name(const char *path) {
    static atomic_uint serial;
    return in_same_folder(path, arena_format(".tmp-%x-%x", (unsigned)getpid(), atomic_fetch_add(&serial, 1)));
}

static Error open_named(OutputFile *file) {
    const OutputRequest *request = &file->request;
    file->kind = NAMED;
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

static Error open_output(OutputFile *file) {
    const OutputRequest *request = &file->request;
    struct stat old;
    bool exists = request->policy != OUTPUT_KEEP_OLD && fstatat(request->folder, request->path, &old, 0) == 0;
    if (exists && request->policy == OUTPUT_REPLACE_FILE &&
        (!S_ISREG(old.st_mode) || names_descriptor(request->path))) {
        file->kind = STREAM;
        file->descriptor = openat(request->folder, request->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return file->descriptor < 0 ? system_error() : NULL;
    }
    file->replaces_file = exists;
    const char *folder = in_same_folder(request->path, ".");
    file->descriptor = openat(request->folder, folder, O_RDWR | O_TMPFILE | O_CLOEXEC, request->mode);
    return file->descriptor < 0 ? open_named(file) : NULL;
}

// Reserving also spares ext4 the flush with which it answers a rename of unallocated data over an existing file.
static Error reserve(OutputFile *file) {
    if (file->kind == STREAM || file->size == 0)
        return NULL;
    file->is_reserved = fallocate(file->descriptor, 0, 0, (off_t)file->size) == 0;
    return !file->is_reserved && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) ? system_error() : NULL;
}

// Without reserved space on a local disk, only a write can report that the disk is full.
static void try_to_map(OutputFile *file) {
    if (!file->is_reserved || file->kind != UNNAMED || file->size <= LARGEST_BUFFERED_FILE)
        return;
    void *data = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    if (data == MAP_FAILED)
        return;
    const char *cause = "cannot write: the disk is full or faulty";
    if (!process_watch_mapping((Bytes){data, file->size}, file->request.path, cause)) {
        munmap(data, file->size);
        return;
    }
    madvise(data, file->size, MADV_HUGEPAGE);
    madvise(data, file->size, MADV_RANDOM); // or each fault also clears the next page, which another thread will fill
    file->contents = data;
    file->is_mapped = true;
}

uint8_t *output_file_contents(OutputFile *file) {
    if (!file->contents)
        try_to_map(file);
    if (!file->contents)
        file->contents = NEW_ARRAY(uint8_t, file->size);
    return file->contents;
}

static OutputFile *new_file(const OutputRequest *request, size_t size) {
    OutputFile *file = NEW(OutputFile);
    file->request = *request;
    file->size = size;
    return file;
}

Error output_file_request(const OutputRequest *request, size_t size, OutputFile **created) {
    OutputFile *file = *created = new_file(request, size);
    Error error = open_output(file);
    if (error || (error = reserve(file)))
        return error;
    if (file->kind == STREAM || size <= LARGEST_BUFFERED_FILE)
        output_file_contents(file);
    else if (parallel_thread_count() > MOST_WRITING_THREADS)
        try_to_map(file);
    return NULL;
}

Error output_file_create(const char *path, size_t size, mode_t mode, OutputFile **file) {
    return output_file_request(&(OutputRequest){.folder = AT_FDCWD, .path = path, .mode = mode}, size, file);
}

void output_file_release(const OutputFile *file, size_t offset, size_t size) {
    if (file->is_mapped)
        input_file_release((Bytes){file->contents + offset, size});
}

// A stream takes its bytes in order.
static void write_at(OutputFile *file, uint64_t offset, Bytes bytes) {
    for (size_t done = 0; done < bytes.size && file->write_failure == 0;) {
        size_t size = min_u64(bytes.size - done, LARGEST_WRITE - (offset + done) % LARGEST_WRITE);
        ssize_t count = file->kind == STREAM
                            ? write(file->descriptor, bytes.data + done, size)
                            : pwrite(file->descriptor, bytes.data + done, size, (off_t)(offset + done));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            file->write_failure = errno;
    }
}

void output_file_put(OutputFile *file, uint64_t offset, Bytes bytes) {
    if (!file->contents)
        write_at(file, offset, bytes);
    else if (bytes.size != 0)
        memcpy(file->contents + offset, bytes.data, bytes.size);
}

static Error writing_error(const OutputFile *file) {
    errno = file->write_failure;
    return errno == 0 ? NULL : errno == EFAULT ? "an input shrank while it was being read" : system_error();
}

// Filesystems without owners or modes refuse with EPERM, which is no reason to fail.
static Error set_attributes(const OutputFile *file) {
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
static bool link_unnamed(const OutputFile *file, const char *name) {
    if (linkat(file->descriptor, "", file->request.folder, name, AT_EMPTY_PATH) == 0)
        return true;
    if (errno != ENOENT)
        return false;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, link, file->request.folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool replace_with_unnamed(const OutputFile *file) {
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

static bool publish_unnamed(const OutputFile *file) {
    if (file->replaces_file)
        return replace_with_unnamed(file);
    if (link_unnamed(file, file->request.path))
        return true;
    return errno == EEXIST && file->request.policy != OUTPUT_KEEP_OLD && replace_with_unnamed(file);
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
static Error settle_temporary(OutputFile *file, Error error) {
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
static Error finish_by_closing(OutputFile *file) {
    Error error = writing_error(file);
    if (!error && file->kind == NAMED)
        error = set_attributes(file);
    if (error)
        close_quietly(file->descriptor);
    else if (close(file->descriptor) != 0)
        error = system_error();
    return file->kind == STREAM ? error : settle_temporary(file, error);
}

// For a file that cannot be given a name, as in a chroot without /proc.
static Error finish_by_copying(OutputFile *file) {
    int unnamed = file->descriptor;
    Error error = open_named(file);
    if (error)
        return error;
    for (off_t done = 0; (size_t)done < file->size && file->write_failure == 0;) {
        ssize_t count = sendfile(file->descriptor, unnamed, &done, file->size - (size_t)done);
        if (count <= 0)
            file->write_failure = count == 0 ? EIO : errno;
    }
    return finish_by_closing(file);
}

static Error finish_unnamed(OutputFile *file) {
    Error error = writing_error(file);
    if (error || (error = set_attributes(file)) || publish_unnamed(file))
        return error;
    return errno == ENOENT || errno == EPERM ? finish_by_copying(file) : system_error();
}

Error output_file_commit(OutputFile *file) {
    if (file->is_mapped)
        munmap(file->contents, file->size);
    else if (file->contents)
        write_at(file, 0, (Bytes){file->contents, file->size});
    if (file->kind != UNNAMED)
        return finish_by_closing(file);
    int unnamed = file->descriptor;
    Error error = finish_unnamed(file);
    close_quietly(unnamed);
    return error;
}

Error output_file_write(const OutputRequest *request, Bytes contents) {
    OutputFile *file = new_file(request, contents.size);
    Error error = open_output(file);
    if (error)
        return error;
    if ((file->replaces_file || contents.size > LARGEST_BUFFERED_FILE) && reserve(file))
        file->write_failure = errno;
    write_at(file, 0, contents);
    return output_file_commit(file);
}
