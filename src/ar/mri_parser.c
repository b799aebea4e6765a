#include "mri_parser.h"

#include "text_file.h"

#include <strings.h>

typedef enum { NOTHING, NAMES, ARCHIVE, ARCHIVE_AND_NAMES, ARCHIVE_NAMES_AND_OUTPUT } Operands;

static const struct {
    const char *word;
    Operands operands;
} verbs[] = {
    [MRI_ADDLIB] = {"ADDLIB", ARCHIVE_AND_NAMES},
    [MRI_ADDMOD] = {"ADDMOD", NAMES},
    [MRI_CLEAR] = {"CLEAR", NOTHING},
    [MRI_CREATE] = {"CREATE", ARCHIVE},
    [MRI_CREATETHIN] = {"CREATETHIN", ARCHIVE},
    [MRI_DELETE] = {"DELETE", NAMES},
    [MRI_DIRECTORY] = {"DIRECTORY", ARCHIVE_NAMES_AND_OUTPUT},
    [MRI_END] = {"END", NOTHING},
    [MRI_EXTRACT] = {"EXTRACT", NAMES},
    [MRI_LIST] = {"LIST", NOTHING},
    [MRI_OPEN] = {"OPEN", ARCHIVE},
    [MRI_REPLACE] = {"REPLACE", NAMES},
    [MRI_SAVE] = {"SAVE", NOTHING},
    [MRI_VERBOSE] = {"VERBOSE", NOTHING},
};

typedef struct {
    const char *next;
    unsigned line;
    Error error;
} Reader;

static bool is_blank(char c) {
    return c != '\n' && is_space(c);
}

static bool ends_command(char c) {
    return c == '\0' || c == '\n' || c == ';' || c == '*';
}

// A plus sign continues the command only at the end of a line, so that libstdc++.a is a name.
static size_t continuation_size(const char *text) {
    if (*text != '+')
        return 0;
    size_t size = 1 + strspn(text + 1, " \t\r");
    return text[size] == '\n' ? size + 1 : 0;
}

static void skip_separators(Reader *reader) {
    for (;;) {
        size_t size = continuation_size(reader->next);
        reader->line += size != 0;
        if (size == 0 && !is_blank(*reader->next) && *reader->next != ',')
            return;
        reader->next += size ? size : 1;
    }
}

static const char *read_quoted(Reader *reader) {
    const char *start = reader->next + 1;
    size_t size = strcspn(start, "\"\n");
    if (start[size] != '"')
        reader->error = "a quotation mark is not closed";
    reader->next = start + size + (start[size] == '"');
    return arena_text((Str){start, size});
}

// NULL if no name is next. With `takes_blanks`, the name runs to the end of the command or to a list in brackets.
static const char *read_name(Reader *reader, bool takes_blanks) {
    skip_separators(reader);
    if (*reader->next == '"')
        return read_quoted(reader);
    const char *start = reader->next, *end = start;
    for (const char *next = start; !ends_command(*next) && !continuation_size(next); next++) {
        if (*next == '(' || *next == ')' || (!takes_blanks && (*next == ',' || is_blank(*next))))
            break;
        if (!is_blank(*next))
            end = next + 1;
    }
    reader->next = end;
    return end == start ? NULL : arena_text((Str){start, (size_t)(end - start)});
}

static void read_names(Reader *reader, TextList *names) {
    for (const char *name; (name = read_name(reader, false));)
        PUSH(*names, name);
}

static bool take(Reader *reader, char c) {
    skip_separators(reader);
    bool is_next = *reader->next == c;
    reader->next += is_next;
    return is_next;
}

static Error read_operands(Reader *reader, Operands operands, MriCommand *command) {
    if (operands == NAMES) {
        command->rest = read_name(&(Reader){.next = reader->next}, true);
        read_names(reader, &command->names);
    }
    if (operands >= ARCHIVE && !(command->archive = read_name(reader, operands != ARCHIVE_NAMES_AND_OUTPUT)))
        return "the name of an archive is missing";
    if (operands >= ARCHIVE_AND_NAMES && take(reader, '(')) {
        read_names(reader, &command->names);
        if (!take(reader, ')'))
            return "a bracket is not closed";
    }
    if (operands == ARCHIVE_NAMES_AND_OUTPUT)
        command->output = read_name(reader, false);
    return reader->error;
}

static Error read_command(Reader *reader, const char *word, MriCommand *command) {
    for (size_t verb = 0; verb < COUNT_OF(verbs); verb++) {
        if (strcasecmp(word, verbs[verb].word) == 0) {
            command->verb = (MriVerb)verb;
            return read_operands(reader, verbs[verb].operands, command);
        }
    }
    return arena_format("unknown command '%s'", word);
}

Error mri_parse(const char *text, MriScript *script) {
    for (Reader reader = {text, .line = 1}; *reader.next; reader.line++) {
        MriCommand command = {.line = reader.line};
        const char *word = read_name(&reader, false);
        Error error = word ? read_command(&reader, word, &command) : NULL;
        skip_separators(&reader);
        size_t rest = strcspn(reader.next, "\r\n");
        if (!error && !ends_command(*reader.next))
            error = arena_format("unexpected '%.*s'", (int)rest, reader.next);
        if (error)
            return arena_format("line %u: %s", reader.line, error);
        if (word && command.verb == MRI_END)
            break;
        if (word)
            PUSH(*script, command);
        reader.next = strchrnul(reader.next, '\n');
        reader.next += *reader.next == '\n';
    }
    return NULL;
}
