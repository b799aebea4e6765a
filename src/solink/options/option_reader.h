// Finds the table row that each word of the command line means, by GNU ld's rules.
//
// A word with one dash is first tried as a long option, whole or abbreviated, and then as a letter with its argument
// joined on. One that starts with -l or -o is always the letter.
#pragma once

#include "options/option_table.h"

typedef enum { ARGUMENT_NONE, ARGUMENT_REQUIRED, ARGUMENT_OPTIONAL } ArgumentRule;

// One of a row's ways to write its option.
typedef struct Spelling {
    const OptionRow *row;
    Str text;        // all of it
    Str name;        // without dashes
    Str placeholder; // "FILE", or "a|b|c"
    ArgumentRule rule;
} Spelling;

typedef struct {
    const Spelling *spelling; // NULL for a file
    const char *word;         // as the user wrote it, for messages
    const char *argument;     // NULL if there is none; for a file, its name
} Option;

typedef struct OptionReader OptionReader;

// Steps through a row's spellings, from one that is zeroed but for its row. Returns false after the last.
bool spelling_next(Spelling *spelling);

OptionReader *option_reader_start(const char *const *words, size_t count);

// Returns false at the end, and on an error.
bool option_reader_next(OptionReader *reader, Option *option, Error *error);

// Returns false if `word` is no keyword of -z.
bool keyword_find(const char *word, Option *option);
