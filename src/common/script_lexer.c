#include "script_lexer.h"

#include "text_file.h"

#include <ctype.h>

enum { LONGEST_EXCERPT = 40 };

const char *lexer_place(const Lexer *lexer) {
    return lexer->line ? arena_format("%s:%u", lexer->path, lexer->line) : lexer->path;
}

void lexer_fail(Lexer *lexer, const char *format, ...) {
    if (lexer->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    lexer->error = arena_format("%s: %s", lexer_place(lexer), arena_vformat(format, arguments));
    va_end(arguments);
    lexer->next = "";
}

void lexer_fail_expecting(Lexer *lexer, const char *what) {
    unsigned char first = (unsigned char)lexer_peek(lexer);
    int size = 1;
    if (first == '\0') {
        lexer_fail(lexer, "expected %s, but the text ends", what);
    } else if (!isprint(first)) {
        lexer_fail(lexer, "expected %s, but found the byte 0x%02x", what, first);
    } else {
        while (size < LONGEST_EXCERPT && is_word_character(lexer->next[size - 1], WORD_SYMBOL) &&
               is_word_character(lexer->next[size], WORD_SYMBOL))
            size++;
        lexer_fail(lexer, "expected %s, but found '%.*s'", what, size, lexer->next);
    }
}

static void advance_to(Lexer *lexer, const char *end) {
    for (; lexer->next < end; lexer->next++)
        lexer->line += lexer->line != 0 && *lexer->next == '\n';
}

char lexer_peek(Lexer *lexer) {
    for (;;) {
        const char *next = lexer->next;
        if (is_space(*next)) {
            advance_to(lexer, next + 1);
        } else if (*next == '#') {
            lexer->next = strchrnul(next, '\n');
        } else if (next[0] == '/' && next[1] == '*') {
            const char *end = strstr(next + 2, "*/");
            if (end)
                advance_to(lexer, end + 2);
            else
                lexer_fail(lexer, "the comment does not end");
        } else {
            return *next;
        }
    }
}

bool lexer_accept(Lexer *lexer, const char *punctuation) {
    if (lexer_peek(lexer) != punctuation[0] || !starts_with(lexer->next, punctuation))
        return false;
    lexer->next += strlen(punctuation);
    return true;
}

void lexer_expect(Lexer *lexer, const char *punctuation) {
    if (!lexer_accept(lexer, punctuation))
        lexer_fail_expecting(lexer, arena_format("'%s'", punctuation));
}

bool lexer_continues(Lexer *lexer, const char *closing) {
    char next = lexer_peek(lexer);
    if (next != closing[0] && next != '\0')
        return true;
    lexer_expect(lexer, closing);
    return false;
}

// Most of a long script is these, in an order that no branch predicts.
static inline bool is_name_byte(char c) {
    return (isalnum((unsigned char)c) | (c == '_')) != 0;
}

bool is_word_character(char c, WordKind kind) {
    unsigned char byte = (unsigned char)c;
    if (is_name_byte(c) || c == '.' || c == '$' || byte >= 0x80)
        return true;
    if (kind == WORD_SYMBOL || !isgraph(byte))
        return false;
    return kind == WORD_PATTERN ? strchr("*?[]-!^\\~", c) != NULL : strchr("(){};,\"", c) == NULL;
}

static const char *end_of_word(const char *next, WordKind kind) {
    for (const char *start = next;; next++) {
        while (is_name_byte(*next))
            next++;
        bool is_inner_comma = kind == WORD_PATH && *next == ',' && next != start && is_word_character(next[1], kind);
        if (kind == WORD_PATTERN && next[0] == ':' && next[1] == ':')
            next++;
        else if ((!is_word_character(*next, kind) && !is_inner_comma) || (next[0] == '/' && next[1] == '*'))
            return next;
    }
}

static Word take_quoted_word(Lexer *lexer) {
    const char *start = lexer->next + 1, *end = strchr(start, '"');
    if (!end) {
        lexer_fail(lexer, "the quoted text does not end");
        return (Word){STR(""), true};
    }
    advance_to(lexer, end + 1);
    return (Word){{start, (size_t)(end - start)}, true};
}

Word lexer_word(Lexer *lexer, WordKind kind, const char *what) {
    if (lexer_peek(lexer) == '"')
        return take_quoted_word(lexer);
    const char *start = lexer->next, *end = end_of_word(start, kind);
    lexer->next = end;
    if (end == start)
        lexer_fail_expecting(lexer, what);
    return (Word){{start, (size_t)(end - start)}, false};
}
