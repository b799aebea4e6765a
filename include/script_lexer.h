// The words and punctuation of linker scripts, version scripts and dynamic lists.
//
// What counts as a word depends on the place in the grammar, so the parser says what it wants next. The first failure
// is kept and ends the text: every loop stops by itself, and a parser looks at `error` once, when it has finished.
#pragma once

#include "base.h"

typedef struct {
    const char *path;
    const char *next;
    unsigned line; // 0 for text from the command line
    Error error;   // starts with "PATH:LINE: "
} Lexer;

typedef enum {
    WORD_SYMBOL,  // also keywords and numbers
    WORD_PATTERN, // with wildcards and "::"
    WORD_PATH,
} WordKind;

typedef struct {
    Str text;
    bool is_quoted;
} Word;

static inline Lexer lexer_start(const char *path, const char *text) {
    return (Lexer){.path = path, .next = text, .line = 1};
}

static inline bool is_keyword(Word word, const char *keyword) {
    return !word.is_quoted && str_equal(word.text, str_of(keyword));
}

// The next character that is neither white space nor in a comment; NUL at the end.
char lexer_peek(Lexer *lexer);

// Takes the punctuation if it comes next. If it does not, lexer_expect fails.
bool lexer_accept(Lexer *lexer, const char *punctuation);
void lexer_expect(Lexer *lexer, const char *punctuation);

// Whether a list goes on. Otherwise it takes the closing bracket, or fails at the end of the text.
bool lexer_continues(Lexer *lexer, const char *closing);

bool is_word_character(char c, WordKind kind);

// Takes a word, bare or in double quotes. If there is none, it fails with "expected WHAT" and returns an empty one.
Word lexer_word(Lexer *lexer, WordKind kind, const char *what);

// "PATH:LINE".
const char *lexer_place(const Lexer *lexer);

void lexer_fail(Lexer *lexer, const char *format, ...) PRINTF_LIKE(2, 3) COLD;

// Fails with "expected WHAT", and says what is there instead.
void lexer_fail_expecting(Lexer *lexer, const char *what) COLD;
