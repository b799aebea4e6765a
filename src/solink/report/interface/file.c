// The text form of an interface: one fact on each line, in words that blanks separate.
#include "report/interface/interface.h"

#include "demangle.h"
#include "input_file.h"
#include "parallel.h"
#include "text_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, EXPORTS_PER_TASK = 1024, MOST_WORDS = 4 };

#define FORMAT_NAME "solink-interface"

// Bytes that would end a word, or mean something within one, are written as \xNN.
static void write_word(FILE *out, const char *before, Str word) {
    fputs(before, out);
    for (size_t i = 0; i < word.size; i++) {
        uint8_t byte = (uint8_t)word.data[i];
        if (UNLIKELY(byte <= ' ' || byte == '#' || byte == '@' || byte == '\\' || byte == 0x7f))
            fprintf(out, "\\x%02x", byte);
        else
            putc_unlocked(byte, out);
    }
}

static void write_line(FILE *out, const char *keyword, const char *word) {
    write_word(out, keyword, str_of(word));
    fputc('\n', out);
}

static void write_export(FILE *out, const Export *export) {
    write_word(out, "export ", export->name);
    write_word(out, version_marker(export), str_of(export->version));
    write_word(out, " ", str_of(export_kind_name(export->kind)));
    if (has_size(export->kind))
        fprintf(out, " %" PRIu64, export->size);
    char *demangled = demangle_to_heap(export->name);
    if (demangled)
        fprintf(out, "  # %.*s", (int)strcspn(demangled, "\n"), demangled);
    free(demangled);
    fputc('\n', out);
}

typedef struct {
    const Interface *interface;
    VECTOR(FILE *) streams; // by task
} Writing;

static void write_task(void *context, size_t task) {
    const Writing *work = context;
    Range range = task_range(task, EXPORTS_PER_TASK, work->interface->exports.count);
    for (size_t i = range.begin; i < range.end; i++)
        write_export(work->streams.items[task], &work->interface->exports.items[i]);
}

void interface_write(const Interface *interface, Document *document) {
    FILE *out = document_add_part(document);
    fprintf(out, FORMAT_NAME " %d\n", FORMAT_VERSION);
    if (*interface->soname)
        write_line(out, "soname ", interface->soname);
    FOR_EACH (library, interface->needed)
        write_line(out, "needs ", *library);
    FOR_EACH (version, interface->versions)
        write_line(out, "version ", *version);
    FOR_EACH (name, interface->expected)
        write_line(out, "expects ", *name);
    Writing work = {interface};
    while (work.streams.count < divide_up(interface->exports.count, EXPORTS_PER_TASK))
        PUSH(work.streams, document_add_part(document));
    parallel_for(work.streams.count, write_task, &work);
}

typedef struct {
    char *words[MOST_WORDS + 1];
    size_t count; // one more than MOST_WORDS stands for any larger number
} Line;

static Line split_line(char *text) {
    Line line = {0};
    *strchrnul(text, '#') = '\0';
    for (char *word; line.count <= MOST_WORDS && (word = strsep(&text, " \t\r\f\v"));)
        if (*word)
            line.words[line.count++] = word;
    return line;
}

static char *unescape(char *word) {
    char *end = strchr(word, '\\');
    for (const char *at = end; at && *at; at++) {
        bool is_escape = at[0] == '\\' && at[1] == 'x' && isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3]);
        *end++ = (char)(is_escape ? strtol((char[]){at[2], at[3], '\0'}, NULL, 16) : *at);
        at += is_escape ? 3 : 0;
    }
    if (end)
        *end = '\0';
    return word;
}

static bool parse_number(const char *word, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(word, &end, 10);
    return isdigit((uint8_t)*word) && *end == '\0' && errno == 0;
}

static Error parse_export(const Line *line, Interface *interface) {
    const Error malformed = "expected 'export NAME KIND', where KIND is function, data SIZE, tls SIZE or untyped";
    if (line->count < 3)
        return malformed;
    Export export = {.version = ""};
    while (export.kind < EXPORT_KIND_COUNT && !text_equal(line->words[2], export_kind_name(export.kind)))
        export.kind++;
    if (export.kind == EXPORT_KIND_COUNT || line->count != 3U + has_size(export.kind) ||
        (has_size(export.kind) && !parse_number(line->words[3], &export.size)))
        return malformed;
    char *marker = strchr(line->words[1], '@');
    if (marker) {
        *marker = '\0';
        export.is_old_version = marker[1] != '@';
        export.version = unescape(marker + (export.is_old_version ? 1 : 2));
    }
    export.name = str_of(unescape(line->words[1]));
    PUSH(interface->exports, export);
    return NULL;
}

static Error parse_fact(const Line *line, Interface *interface) {
    const char *keyword = line->words[0];
    if (text_equal(keyword, "export"))
        return parse_export(line, interface);
    if (line->count == 2 && text_equal(keyword, "needs"))
        PUSH(interface->needed, unescape(line->words[1]));
    else if (line->count == 2 && text_equal(keyword, "version"))
        PUSH(interface->versions, unescape(line->words[1]));
    else if (line->count == 2 && text_equal(keyword, "expects"))
        PUSH(interface->expected, unescape(line->words[1]));
    else if (line->count == 2 && text_equal(keyword, "soname") && !*interface->soname)
        interface->soname = unescape(line->words[1]);
    else
        return "expected 'soname NAME' (once), 'needs NAME', 'version NAME', 'expects NAME' or 'export NAME KIND'";
    return NULL;
}

static Error parse_header(const Line *line) {
    uint64_t version;
    if (line->count != 2 || !text_equal(line->words[0], FORMAT_NAME) || !parse_number(line->words[1], &version))
        return "not an interface file: it does not start with '" FORMAT_NAME " VERSION'";
    if (version > FORMAT_VERSION)
        return arena_format("a newer solink wrote this file, in format %" PRIu64 "; this one reads up to format %d",
                            version, FORMAT_VERSION);
    return NULL;
}

bool may_hold_interface(const char *path) {
    InputFile file;
    return input_file_open(path, &file) || file.bytes.size == 0 ||
           memmem(file.bytes.data, file.bytes.size, FORMAT_NAME, strlen(FORMAT_NAME));
}

Error interface_read(const char *path, Interface *interface) {
    *interface = (Interface){.soname = ""};
    const char *text;
    Error error = text_file_read(path, &text);
    if (error)
        return arena_format("cannot read %s: %s", path, error);
    char *rest = arena_text(str_of(text));
    bool has_header = false;
    for (size_t number = 1; rest; number++) {
        Line line = split_line(strsep(&rest, "\n"));
        if (line.count == 0)
            continue;
        error = has_header ? parse_fact(&line, interface) : parse_header(&line);
        if (error)
            return arena_format("%s:%zu: %s", path, number, error);
        has_header = true;
    }
    interface_sort(interface);
    return has_header ? NULL : arena_format("%s: not an interface file: it is empty", path);
}
