// Text as people save it. Every text file that the tools read comes through here.
#pragma once

#include "vector.h"

// The text without its byte-order mark, ending in a NUL. UTF-16 and stray NUL bytes are errors that say so.
// A carriage return alone becomes a line feed. Before one it stays: every reader treats it as white space.
Error text_from_bytes(Bytes bytes, const char **text);

// The cause does not name the file.
Error text_file_read(const char *path, const char **text);

// Whether the bytes start with the byte-order mark of UTF-16.
bool is_utf16(Bytes bytes);

// White space in any locale.
static inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}
