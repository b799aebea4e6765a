#include "text_file.h"

#include "input_file.h"

bool is_utf16(Bytes bytes) {
    return bytes_start_with(bytes, STR("\xff\xfe")) || bytes_start_with(bytes, STR("\xfe\xff"));
}

Error text_from_bytes(Bytes bytes, const char **text) {
    const Str mark = STR("\xef\xbb\xbf");
    if (is_utf16(bytes))
        return "the text is in UTF-16; save it as UTF-8";
    if (bytes.size != 0 && memchr(bytes.data, '\0', bytes.size))
        return "not a text file: it holds a NUL byte";
    if (bytes_start_with(bytes, mark))
        bytes = (Bytes){bytes.data + mark.size, bytes.size - mark.size};
    char *copy = arena_text((Str){(const char *)bytes.data, bytes.size});
    for (char *next = copy; (next = strchr(next, '\r')); next++)
        if (next[1] != '\n')
            *next = '\n';
    *text = copy;
    return NULL;
}

Error text_file_read(const char *path, const char **text) {
    InputFile file;
    Error error = input_file_open(path, &file);
    return error ? error : text_from_bytes(file.bytes, text);
}
