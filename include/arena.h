// Memory that lives until the process ends. It is zeroed, 16-byte aligned, and any thread may ask for it.
// When the system has none left, the program stops with an error.
#pragma once

#include "base.h"

#include <stdarg.h>

void *arena_alloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));

#define NEW(Type) ((Type *)arena_alloc(1, sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)arena_alloc(count, sizeof(Type)))

// A new block of `new_size` bytes that starts with the `size` bytes at `data`.
void *arena_copy(const void *data, size_t size, size_t new_size);

// Larger scratch blocks come fresh from the kernel each time.
#define LARGEST_KEPT_SCRATCH (4 * MIB)

// The exception: zeroed memory that is used again while it is still in the cache. Give it back with free().
void *scratch_alloc(size_t size) __attribute__((malloc, returns_nonnull));

char *arena_text(Str text);
char *arena_join(const char *const *texts, size_t count, const char *separator);
char *arena_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *arena_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
