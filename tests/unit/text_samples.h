// Text for the tests of parsers: in files, and as other editors would save it.
#pragma once

#include "unit.h"
#include "vector.h"

#include <sys/mman.h>
#include <unistd.h>

static inline Bytes bytes_of(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

// The path of a new, empty file that vanishes with the process.
static inline const char *new_file(int *descriptor) {
    *descriptor = memfd_create("sample", 0);
    assert_true(*descriptor >= 0);
    return arena_format("/proc/self/fd/%d", *descriptor);
}

static inline void write_text(int descriptor, const char *text) {
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
}

static inline const char *file_holding(const char *text) {
    int descriptor;
    const char *path = new_file(&descriptor);
    write_text(descriptor, text);
    return path;
}

// With a byte-order mark and CRLF, and without the final newline.
static inline const char *as_saved_on_windows(const char *text) {
    char *saved = NEW_ARRAY(char, 2 * strlen(text) + 4), *end = stpcpy(saved, "\xef\xbb\xbf");
    for (; *text && !text_equal(text, "\n"); text++) {
        if (*text == '\n')
            *end++ = '\r';
        *end++ = *text;
    }
    return saved;
}

static inline const char *repeated(const char *text, size_t count) {
    char *result = NEW_ARRAY(char, strlen(text) * count + 1), *end = result;
    while (count-- != 0)
        end = stpcpy(end, text);
    return result;
}

// "a|b|c"
static inline const char *joined(TextList list) {
    const char *text = "";
    FOR_EACH (item, list)
        text = arena_format("%s%s%s", text, item == list.items ? "" : "|", *item);
    return text;
}
