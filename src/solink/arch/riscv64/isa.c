#include "arch/riscv64/isa.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_EXTENSIONS = 1024 };

// Reads "2" or "2p1", and returns what follows.
static const char *read_version(const char *text, Extension *extension) {
    char *end = (char *)text;
    extension->has_version = isdigit((unsigned char)*text);
    if (extension->has_version)
        extension->major = (uint32_t)strtoul(text, &end, 10);
    if (extension->has_version && end[0] == 'p' && isdigit((unsigned char)end[1]))
        extension->minor = (uint32_t)strtoul(end + 1, &end, 10);
    return end;
}

static size_t without_digits(const char *text, size_t size) {
    while (isdigit((unsigned char)text[size - 1]))
        size--;
    return size;
}

// A long name may hold digits, so its version is found from the end.
static size_t name_size(const char *text) {
    if (!strchr("zsx", *text))
        return 1;
    size_t whole = strcspn(text, "_"), size = without_digits(text, whole);
    bool has_minor = size != whole && size > 2 && text[size - 1] == 'p' && isdigit((unsigned char)text[size - 2]);
    return has_minor ? without_digits(text, size - 1) : size;
}

static void add_extension(Isa *isa, Extension extension) {
    FOR_EACH (known, *isa) {
        if (!str_equal(known->name, extension.name))
            continue;
        if (extension.major > known->major || (extension.major == known->major && extension.minor > known->minor))
            *known = extension;
        return;
    }
    PUSH(*isa, extension);
}

Error isa_add(Isa *isa, const char *text) {
    if (!starts_with(text, "rv64"))
        return arena_format("it is for %s, which is not a 64-bit instruction set", text);
    for (const char *at = text + strlen("rv64"); *at; at += strspn(at, "_")) {
        if (!islower((unsigned char)*at))
            return arena_format("corrupt attributes: %s is not the name of an instruction set", text);
        if (isa->count == MOST_EXTENSIONS)
            return arena_format("too many extensions: the limit is %d", MOST_EXTENSIONS);
        Extension extension = {{at, name_size(at)}};
        at = read_version(at + extension.name.size, &extension);
        add_extension(isa, extension);
    }
    return NULL;
}

static unsigned letter_rank(char letter) {
    static const char order[] = "iegmafdqlcbkjtpvnh";
    return (unsigned)(strchrnul(order, letter) - order);
}

// Single letters, then Z by the letter that each relates to, then S, then X.
static unsigned rank(Str name) {
    if (name.size == 1)
        return letter_rank(name.data[0]);
    return name.data[0] == 'z' ? 100 + letter_rank(name.data[1]) : name.data[0] == 's' ? 200 : 300;
}

static int compare_extensions(const void *left, const void *right) {
    Str a = ((const Extension *)left)->name, b = ((const Extension *)right)->name;
    if (rank(a) != rank(b))
        return rank(a) < rank(b) ? -1 : 1;
    return str_compare(a, b);
}

const char *isa_name(Isa *isa) {
    if (isa->count == 0)
        return "";
    qsort(isa->items, isa->count, sizeof(Extension), compare_extensions);
    size_t size = sizeof "rv64";
    FOR_EACH (extension, *isa)
        size += extension->name.size + sizeof "_4294967295p4294967295";
    char *name = NEW_ARRAY(char, size), *end = name;
    FOR_EACH (extension, *isa) {
        end = mempcpy(stpcpy(end, end == name ? "rv64" : "_"), extension->name.data, extension->name.size);
        if (extension->has_version)
            end = stpcpy(end, arena_format("%up%u", extension->major, extension->minor));
    }
    return name;
}
