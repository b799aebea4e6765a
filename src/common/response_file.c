#include "response_file.h"

#include "text_file.h"

#include <errno.h>

enum {
    NESTING_LIMIT = 32,
    NESTED_FILE_LIMIT = 10000, // files that each name the next one twice would otherwise take for ever
};

typedef struct {
    TextList *words, *files;
    unsigned nested_files;
} Expansion;

// Copies one word, without its quotes and backslashes, and moves `text` past it. Returns the end of the copy.
static char *copy_word(const char **text, char *copy) {
    const char *next = *text;
    char quote = '\0';
    for (; *next && (quote || !is_space(*next)); next++) {
        if (*next == quote) {
            quote = '\0';
        } else if (!quote && (*next == '"' || *next == '\'')) {
            quote = *next;
        } else if (*next != '\\' || next[1]) {
            next += *next == '\\';
            next += next[0] == '\r' && next[1] == '\n';
            *copy++ = *next;
        }
    }
    *text = next;
    return copy;
}

void split_words(const char *text, TextList *words) {
    char *copy = NEW_ARRAY(char, strlen(text) + 1);
    for (;;) {
        while (is_space(*text))
            text++;
        if (!*text)
            return;
        PUSH(*words, copy);
        copy = copy_word(&text, copy) + 1;
    }
}

static Error expand(Expansion *expansion, const char *argument, unsigned depth) {
    if (argument[0] != '@') {
        PUSH(*expansion->words, argument);
        return NULL;
    }
    const char *path = argument + 1, *text;
    if (depth == NESTING_LIMIT)
        return arena_format("%s: response files are nested more than %d deep", path, NESTING_LIMIT);
    if (depth > 0 && ++expansion->nested_files > NESTED_FILE_LIMIT)
        return arena_format("%s: response files name more than %d other response files", path, NESTED_FILE_LIMIT);

    errno = 0;
    Error error = text_file_read(path, &text);
    if (error && errno == ENOENT) {
        PUSH(*expansion->words, argument);
        return NULL;
    }
    if (error)
        return arena_format("cannot read response file %s: %s", path, error);

    if (expansion->files)
        PUSH(*expansion->files, path);
    TextList words = {0};
    split_words(text, &words);
    for (size_t i = 0; i < words.count && !error; i++)
        error = expand(expansion, words.items[i], depth + 1);
    return error;
}

Error expand_response_files(const char *const *arguments, size_t count, TextList *expanded, TextList *files) {
    Expansion expansion = {expanded, files, 0};
    Error error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        error = expand(&expansion, arguments[i], 0);
    return error;
}
