#include "arena.h"

#include "diag.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)
#define REGION_SIZE (32 * MIB)
#define THREAD_BLOCK_SIZE (64 * KIB)
#define LARGEST_REQUEST ((size_t)1 << 46)

typedef struct {
    uint8_t *next;
    size_t left;
} Block;

static _Noreturn void out_of_memory(size_t size) {
    diag_fatal("out of memory: cannot allocate %zu bytes", size);
}

void *scratch_alloc(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        out_of_memory(size);
    if (size >= LARGEST_KEPT_SCRATCH) {
        size_t lead = -(uintptr_t)memory & (HUGE_PAGE - 1);
        madvise((uint8_t *)memory + lead, (size - lead) & -HUGE_PAGE, MADV_HUGEPAGE);
    }
    return memory;
}

#ifdef ARENA_USES_MALLOC

// Sanitizers see the bounds of an allocation only if it comes from malloc.
static void *allocate(size_t size) {
    return scratch_alloc(size);
}

#else

// A tiny job ends before it has used this up, and so never pays for clearing a huge page.
static _Alignas(64) uint8_t first_region[768 * KIB];

static pthread_mutex_t region_lock = PTHREAD_MUTEX_INITIALIZER;
static Block region = {first_region, sizeof first_region};
static _Thread_local Block thread_block;

static void *take(Block *block, size_t size) {
    void *memory = block->next;
    block->next += size;
    block->left -= size;
    return memory;
}

static Block map_region(size_t size) {
    size = align_up(size, HUGE_PAGE);
    uint8_t *start = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        out_of_memory(size);
    start += -(uintptr_t)start & (HUGE_PAGE - 1);
    madvise(start, size, MADV_HUGEPAGE);
    return (Block){start, size};
}

static void *take_from_region(size_t size) {
    if (size > REGION_SIZE / 4)
        return map_region(size).next;
    size = align_up(size, 64);
    pthread_mutex_lock(&region_lock);
    if (region.left < size)
        region = map_region(REGION_SIZE);
    void *memory = take(&region, size);
    pthread_mutex_unlock(&region_lock);
    return memory;
}

static void *allocate(size_t size) {
    size = align_up(size ? size : 1, 16);
    if (UNLIKELY(thread_block.left < size)) {
        if (size > THREAD_BLOCK_SIZE / 8)
            return take_from_region(size);
        thread_block = (Block){take_from_region(THREAD_BLOCK_SIZE), THREAD_BLOCK_SIZE};
    }
    return take(&thread_block, size);
}

#endif

void *arena_alloc(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > LARGEST_REQUEST)
        diag_fatal("out of memory: cannot allocate %zu items of %zu bytes", count, size);
    return allocate(total);
}

void *arena_copy(const void *data, size_t size, size_t new_size) {
    void *copy = arena_alloc(new_size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(Str text) {
    return arena_copy(text.data, text.size, text.size + 1);
}

char *arena_join(const char *const *texts, size_t count, const char *separator) {
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(separator) + strlen(texts[i]);
    char *joined = NEW_ARRAY(char, size), *end = joined;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i == 0 ? "" : separator), texts[i]);
    return joined;
}

char *arena_vformat(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_alloc(size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(format, arguments);
    va_end(arguments);
    return text;
}
