#include "input_file.h"

#include "arena.h"
#include "diag.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_READ_FILE (32 * KIB) // past this, a copy costs more than a mapping and its page faults
#define FIRST_STREAM_BUFFER (16 * KIB)
#define STREAM_LIMIT (1024 * MIB)

static const char file_shrank[] = "the file shrank while it was being read";

// Adds to `*size` until the buffer is full or the file ends.
static Error fill_buffer(int descriptor, uint8_t *buffer, size_t capacity, size_t *size) {
    while (*size < capacity) {
        ssize_t count = read(descriptor, buffer + *size, capacity - *size);
        if (count == 0)
            break;
        if (count > 0)
            *size += (size_t)count;
        else if (errno != EINTR)
            return system_error();
    }
    return NULL;
}

static Error read_stream(int descriptor, Bytes *bytes) {
    for (size_t capacity = FIRST_STREAM_BUFFER; capacity <= STREAM_LIMIT; capacity *= 2) {
        uint8_t *buffer = arena_copy(bytes->data, bytes->size, capacity);
        bytes->data = buffer;
        Error error = fill_buffer(descriptor, buffer, capacity, &bytes->size);
        if (error || bytes->size < capacity)
            return error;
    }
    errno = EFBIG;
    return "a pipe or device must supply less than 1 GiB";
}

static Error read_whole(int descriptor, size_t size, Bytes *bytes) {
    uint8_t *buffer = NEW_ARRAY(uint8_t, size);
    bytes->data = buffer;
    Error error = fill_buffer(descriptor, buffer, size, &bytes->size);
    if (error || bytes->size == size)
        return error;
    errno = EIO;
    return file_shrank;
}

static bool map_whole(int descriptor, size_t size, InputFile *file) {
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return false;
    if (!process_watch_mapping((Bytes){data, size}, file->path, file_shrank)) {
        munmap(data, size);
        return false;
    }
    file->bytes = (Bytes){data, size};
    file->is_mapped = true;
    return true;
}

Error input_file_load(const char *path, int descriptor, const struct stat *status, InputFile *file) {
    *file = (InputFile){.path = path, .device = status->st_dev, .inode = status->st_ino};
    if (!S_ISREG(status->st_mode))
        return read_stream(descriptor, &file->bytes);
    size_t size = (size_t)status->st_size;
    if (size > LARGEST_READ_FILE && map_whole(descriptor, size, file))
        return NULL;
    return read_whole(descriptor, size, &file->bytes);
}

void input_file_release(Bytes part) {
    size_t lead = (uintptr_t)part.data % (size_t)getpagesize();
    madvise((void *)(part.data - lead), lead + part.size, MADV_DONTNEED);
}

Error input_file_open(const char *path, InputFile *file) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return system_error();
    struct stat status;
    Error error = fstat(descriptor, &status) == 0 ? input_file_load(path, descriptor, &status, file) : system_error();
    int number = errno;
    close(descriptor);
    errno = number;
    return error;
}
