// Why a symbol is undefined, and what to do about it. The search is thorough and slow, so it is for a link that fails.
#pragma once

#include "resolve/resolution.h"

// From the least convincing to the most.
typedef enum {
    CLUE_NONE,
    CLUE_SPELLING,
    CLUE_CONVENTION, // the name alone tells: main, a vtable
    CLUE_SIGNATURE,
    CLUE_LOCAL_ELSEWHERE, // in a file that did not join the link
    CLUE_LIBRARY,
    CLUE_LANGUAGE,
    CLUE_LOCAL,
    CLUE_INPUT, // a library of the link has it, but cannot give it
} Clue;

typedef struct {
    uint32_t name;
    Clue clue;
    const char *text; // lines to add to the message, each after a line break; empty if there is no clue
} Hint;

typedef VECTOR(Hint) Hints;

// Gives each name the best hint that applies.
void find_hints(const Link *link, const Hints *hints);

// on_path.c: looks through every library that -l could name.
void find_libraries_on_path(const Link *link, const Hints *hints);

// "-lNAME" for libNAME.so, libNAME.so.1 and libNAME.a; NULL for a file that is named otherwise.
const char *library_option(const char *path);
