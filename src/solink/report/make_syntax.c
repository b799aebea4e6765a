#include "report/make_syntax.h"

#include "arena.h"

#include <glob.h>

// To Make an empty variable, and to Ninja a blank.
#define NOTHING "$^"

// Puts a backslash before each special character, and doubles those that were there; elsewhere one is literal.
static const char *quote(const char *text, const char *special) {
    char *quoted = NEW_ARRAY(char, 2 * strlen(text) + 1), *end = quoted;
    for (const char *at = text; *at; at++) {
        char after_backslashes = at[strspn(at, "\\")];
        if (after_backslashes != '\0' && strchr(special, after_backslashes))
            *end++ = '\\';
        *end++ = *at;
    }
    return quoted;
}

static const char *surround_each(const char *text, const char *special, const char *before, const char *after) {
    char *result = NEW_ARRAY(char, (strlen(before) + 1 + strlen(after)) * strlen(text) + 1), *end = result;
    for (const char *at = text; *at; at++) {
        bool is_special = strchr(special, *at);
        end = stpcpy(end, is_special ? before : "");
        *end++ = *at;
        end = stpcpy(end, is_special ? after : "");
    }
    return result;
}

// Make leaves a pattern that matches nothing as it is, and only so does Ninja understand a bracket.
static bool would_expand(const char *path) {
    if (!strchr(path, '[') || strpbrk(path, "*?"))
        return strpbrk(path, "*?");
    glob_t matches;
    bool expands = glob(path, GLOB_NOSORT, NULL, &matches) != GLOB_NOMATCH;
    globfree(&matches);
    return expands;
}

// Make's steps, undone from the last to the first. It looks for a semicolon both after and before it expands variables.
const char *make_word(const char *path, RuleSide side) {
    const char *word = would_expand(path) ? surround_each(path, "*?[\\", "\\", "") : path;
    word = quote(word, side == AS_TARGET ? " \t:;%" : " \t:;|");
    word = surround_each(quote(word, "#;"), "$", "$", "");
    if (side == AS_TARGET) // only the result of a function does not make the line an assignment
        word = surround_each(word, "=", "$(strip ", ")");
    // Before the colon of the rule, these would be a part of it.
    return ends_with(word, "&") || ends_with(word, ":") ? arena_format("%s" NOTHING, word) : word;
}

// After the colon, only a first word can start an assignment or a directive.
const char *make_opening(const char *word) {
    static const char *const directives[] = {"define", "undefine", "export", "unexport", "override", "private"};
    bool is_misread = strchr(word, '=');
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        is_misread |= text_equal(word, directives[i]);
    return is_misread ? NOTHING " " : "";
}
