#include "demangle.h"

#include "arena.h"
#include "diag.h"

#include <stdlib.h>

enum { STATUS_OUT_OF_MEMORY = -1 };

// From the C++ runtime, whose header is not C.
char *cxa_demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

char *demangle_to_heap(Str name) {
    // The runtime also reads bare types, and would turn a C function named "i" into "int".
    if (name.size < 2 || memcmp(name.data, "_Z", 2) != 0)
        return NULL;
    int status = STATUS_OUT_OF_MEMORY;
    char *terminated = strndup(name.data, name.size);
    char *result = terminated ? cxa_demangle(terminated, NULL, NULL, &status) : NULL;
    free(terminated);
    if (status == STATUS_OUT_OF_MEMORY)
        diag_fatal("out of memory: cannot demangle a name");
    return result;
}

const char *demangle(Str name) {
    char *result = demangle_to_heap(name);
    const char *text = result ? arena_text(str_of(result)) : NULL;
    free(result);
    return text;
}
