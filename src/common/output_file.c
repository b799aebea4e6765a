#include "output_file.h"

#include "arena.h"
#include "diag.h"
#include "input_file.h"
#include "parallel.h"
#include "process.h"
#include "staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_BUFFERED_FILE (256 * KIB)

// The page cache takes memory in blocks as large as a write. Much larger ones are often slow to come by.
#define LARGEST_WRITE (512 * KIB)

// A write spares the kernel the page faults and the clearing that a mapping needs, but writes to one file take turns.
enum { MOST_WRITING_THREADS = 4 };

struct OutputFile {
    StagedFile staged;
    size_t size;
    uint8_t *contents; // NULL if each piece is written as it comes
    bool is_reserved, is_mapped;
    atomic_int write_failure; // an errno
};

// Reserving also spares ext4 the flush with which it answers a rename of unallocated data over an existing file.
static Error reserve(OutputFile *file) {
    if (file->staged.kind == STAGED_STREAM || file->size == 0)
        return NULL;
    file->is_reserved = fallocate(file->staged.descriptor, 0, 0, (off_t)file->size) == 0;
    return !file->is_reserved && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) ? system_error() : NULL;
}

// Without reserved space on a local disk, only a write can report that the disk is full.
static void try_to_map(OutputFile *file) {
    if (!file->is_reserved || file->staged.kind != STAGED_UNNAMED || file->size <= LARGEST_BUFFERED_FILE)
        return;
    void *data = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->staged.descriptor, 0);
    if (data == MAP_FAILED)
        return;
    const char *cause = "cannot write: the disk is full or faulty";
    if (!process_watch_mapping((Bytes){data, file->size}, file->staged.request.path, cause)) {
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

static Error open_file(const OutputRequest *request, size_t size, OutputFile **file) {
    *file = NEW(OutputFile);
    (*file)->size = size;
    return staged_file_open(&(*file)->staged, request);
}

Error output_file_request(const OutputRequest *request, size_t size, OutputFile **created) {
    Error error = open_file(request, size, created);
    OutputFile *file = *created;
    if (error || (error = reserve(file)))
        return error;
    if (file->staged.kind == STAGED_STREAM || size <= LARGEST_BUFFERED_FILE)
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
        ssize_t count = file->staged.kind == STAGED_STREAM
                            ? write(file->staged.descriptor, bytes.data + done, size)
                            : pwrite(file->staged.descriptor, bytes.data + done, size, (off_t)(offset + done));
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

Error output_file_commit(OutputFile *file) {
    if (file->is_mapped)
        munmap(file->contents, file->size);
    else if (file->contents)
        write_at(file, 0, (Bytes){file->contents, file->size});
    return staged_file_close(&file->staged, writing_error(file));
}

Error output_file_write(const OutputRequest *request, Bytes contents) {
    OutputFile *file;
    Error error = open_file(request, contents.size, &file);
    if (error)
        return error;
    if ((file->staged.replaces_file || contents.size > LARGEST_BUFFERED_FILE) && reserve(file))
        file->write_failure = errno;
    write_at(file, 0, contents);
    return output_file_commit(file);
}
