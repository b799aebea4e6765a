#include "report/names.h"

#include "arena.h"
#include "demangle.h"

#include <strings.h>

enum { SHORTEST_WITH_TYPO = 4 }; // every shorter name is near some other

bool is_near_spelling(Str a, Str b) {
    if (a.size + 1 < b.size || b.size + 1 < a.size || str_equal(a, b))
        return false;
    if (a.size == b.size && strncasecmp(a.data, b.data, a.size) == 0)
        return true;
    if (max_u64(a.size, b.size) < SHORTEST_WITH_TYPO)
        return false;
    for (; a.size != 0 && b.size != 0 && *a.data == *b.data; a.size--, b.size--)
        a.data++, b.data++;
    while (a.size != 0 && b.size != 0 && a.data[a.size - 1] == b.data[b.size - 1])
        a.size--, b.size--;
    return (a.size <= 1 && b.size <= 1) ||
           (a.size == 2 && b.size == 2 && a.data[0] == b.data[1] && a.data[1] == b.data[0]);
}

// Where the last bracketed list starts, unless more of the name follows it; or else the end.
static size_t parameters_start(const char *text) {
    const char *close = strrchr(text, ')');
    if (!close || strpbrk(close, ":>"))
        return strlen(text);
    size_t at = (size_t)(close - text);
    for (int depth = 1; depth != 0 && at != 0;) {
        at--;
        depth += (text[at] == ')') - (text[at] == '(');
    }
    return at;
}

const char *name_without_signature(Str symbol) {
    const char *demangled = demangle(symbol);
    if (!demangled)
        return arena_text(symbol);
    char *name = arena_text((Str){demangled, parameters_start(demangled)});
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end));
    return name;
}
