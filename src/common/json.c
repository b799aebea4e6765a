#include "json.h"

#include <inttypes.h>

// The size of the well-formed UTF-8 sequence of several bytes that starts `text`, or 0.
static size_t sequence_size(const uint8_t *text, size_t available) {
    uint8_t lead = text[0];
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || size > available)
        return 0;
    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_shortest = code >= (size == 4 ? 0x10000U : size == 3 ? 0x800U : 0x80U);
    return is_shortest && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size : 0;
}

static void write_string(FILE *stream, Str text) {
    const uint8_t *next = (const uint8_t *)text.data, *end = next + text.size, *unwritten = next;
    fputc_unlocked('"', stream);
    while (next < end) {
        uint8_t byte = *next;
        size_t plain =
            byte >= 0x80 ? sequence_size(next, (size_t)(end - next)) : byte >= ' ' && byte != '"' && byte != '\\';
        next += plain;
        if (plain != 0)
            continue;
        fwrite_unlocked(unwritten, 1, (size_t)(next - unwritten), stream);
        if (byte == '"' || byte == '\\')
            fprintf(stream, "\\%c", byte);
        else
            fprintf(stream, "\\u%04x", byte >= 0x80 ? 0xdc00U + byte : byte);
        unwritten = ++next;
    }
    fwrite_unlocked(unwritten, 1, (size_t)(end - unwritten), stream);
    fputc_unlocked('"', stream);
}

static void start_line(const Json *json) {
    fputc_unlocked('\n', json->stream);
    for (unsigned i = 0; i < 2 * json->depth; i++)
        fputc_unlocked(' ', json->stream);
}

static void begin_value(Json *json, const char *key) {
    if (json->has_items)
        fputs_unlocked(json->row_depth ? ", " : ",", json->stream);
    if (json->depth != 0 && json->row_depth == 0)
        start_line(json);
    if (key) {
        write_string(json->stream, str_of(key));
        fputs_unlocked(": ", json->stream);
    }
    json->has_items = true;
}

static void begin_group(Json *json, const char *key, char bracket) {
    begin_value(json, key);
    fputc_unlocked(bracket, json->stream);
    json->depth++;
    json->has_items = false;
}

static void end_group(Json *json, char bracket) {
    json->depth--;
    if (json->has_items && json->row_depth == 0)
        start_line(json);
    if (json->depth < json->row_depth)
        json->row_depth = 0;
    fputc_unlocked(bracket, json->stream);
    json->has_items = json->depth != 0;
    if (json->depth == 0)
        fputc_unlocked('\n', json->stream);
}

void json_begin_object(Json *json, const char *key) {
    begin_group(json, key, '{');
}

void json_begin_row(Json *json, const char *key) {
    begin_group(json, key, '{');
    if (json->row_depth == 0)
        json->row_depth = json->depth;
}

void json_end_object(Json *json) {
    end_group(json, '}');
}

void json_begin_array(Json *json, const char *key) {
    begin_group(json, key, '[');
}

void json_end_array(Json *json) {
    end_group(json, ']');
}

void json_str(Json *json, const char *key, Str value) {
    begin_value(json, key);
    write_string(json->stream, value);
}

void json_text(Json *json, const char *key, const char *value) {
    begin_value(json, key);
    if (value)
        write_string(json->stream, str_of(value));
    else
        fputs("null", json->stream);
}

void json_number(Json *json, const char *key, uint64_t value) {
    begin_value(json, key);
    fprintf(json->stream, "%" PRIu64, value);
}

void json_bool(Json *json, const char *key, bool value) {
    begin_value(json, key);
    fputs(value ? "true" : "false", json->stream);
}
