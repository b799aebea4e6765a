// "@FILE" arguments, with GNU's quoting.
#pragma once

#include "vector.h"

// Appends the words of `text`, which white space separates. Quotes of both kinds and backslashes are honoured.
void split_words(const char *text, TextList *words);

// Appends `arguments`, each "@FILE" replaced by that file's words, to any depth up to a limit. The cause names the
// file. As in GNU's tools, an argument stays as it is if there is no such file. `files`, which may be NULL, gets the
// paths that were read.
Error expand_response_files(const char *const *arguments, size_t count, TextList *expanded, TextList *files);
