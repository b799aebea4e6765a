#include "demangle.h"

#include "arena.h"

#include <stdlib.h>

// From the C++ runtime, whose header is not C.
char *cxa_demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

const char *demangle(Str name) {
    // The runtime also reads bare types, and would turn a C function named "i" into "int".
    if (name.size < 2 || memcmp(name.data, "_Z", 2) != 0)
        return NULL;
    char *result = cxa_demangle(arena_text(name), NULL, NULL, NULL);
    const char *text = result ? arena_text(str_of(result)) : NULL;
    free(result);
    return text;
}
