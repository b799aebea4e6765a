// Finds the member that a word on the command line means. Of several with one name, the earliest comes first.
//
// In an ordinary archive a word matches a whole stored name, or else, without P, its last part matches that of a
// name. In a thin archive it matches a path that leads to the same file.
#pragma once

#include "member.h"

#define NOT_FOUND SIZE_MAX

typedef struct Finder Finder;

// Members are known by their index in `members`.
Finder *finder_create(const Options *options, bool is_thin, Members members);

// The member gets the next index, and is found before all others. Afterwards only instance 1 may be sought.
void finder_put_first(Finder *finder, const Member *member);

// Number `instance`, from 1, of the members that `word` matches and that are not taken.
size_t finder_find(Finder *finder, const char *word, size_t instance);

// The member that was just found will not be found again. A caller that takes members keeps to one instance.
void finder_take(Finder *finder, size_t index);

// The members that `words` name, one for each word, or all if there are none. Warns about words that match nothing.
Members select_members(const Options *options, bool is_thin, Members members, TextList words);
