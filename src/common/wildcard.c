#include "wildcard.h"

// Takes one character of the pattern, which a backslash may escape.
static uint8_t take_character(Str pattern, size_t *at) {
    *at += pattern.data[*at] == '\\' && *at + 1 < pattern.size;
    return (uint8_t)pattern.data[(*at)++];
}

// Takes the set that opens at `*at`, and says whether it holds `c`. A bracket that never closes stands for itself.
static bool take_set(Str pattern, size_t *at, uint8_t c) {
    size_t next = ++*at;
    bool is_negated = next < pattern.size && (pattern.data[next] == '!' || pattern.data[next] == '^');
    next += is_negated;
    bool is_member = false;
    for (size_t first = next; next < pattern.size;) {
        if (pattern.data[next] == ']' && next != first) {
            *at = next + 1;
            return is_member != is_negated;
        }
        uint8_t low = take_character(pattern, &next), high = low;
        if (next + 1 < pattern.size && pattern.data[next] == '-' && pattern.data[next + 1] != ']') {
            next++;
            high = take_character(pattern, &next);
        }
        is_member |= low <= c && c <= high;
    }
    return c == '[';
}

// Takes any element but "*", and says whether it matches `c`.
static bool take_element(Str pattern, size_t *at, uint8_t c) {
    if (pattern.data[*at] == '[')
        return take_set(pattern, at, c);
    bool is_any = pattern.data[*at] == '?';
    return take_character(pattern, at) == c || is_any;
}

// Only the latest "*" ever needs to take more, so the time is at most the product of the two sizes.
bool wildcard_matches(Str pattern, Str text) {
    size_t at = 0, after_star = 0, star_end = 0;
    for (size_t next = 0; next < text.size;) {
        if (at < pattern.size && pattern.data[at] == '*') {
            after_star = ++at;
            star_end = next;
            if (at == pattern.size)
                return true;
        } else if (at < pattern.size && take_element(pattern, &at, (uint8_t)text.data[next])) {
            next++;
        } else if (after_star != 0) {
            at = after_star;
            next = ++star_end;
        } else {
            return false;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*')
        at++;
    return at == pattern.size;
}

static bool is_special(char c) {
    return c == '*' || c == '?' || c == '[' || c == '\\';
}

Str wildcard_next_literal(Str pattern, size_t *at) {
    while (*at < pattern.size && is_special(pattern.data[*at]))
        take_element(pattern, at, 0);
    size_t start = *at;
    while (*at < pattern.size && !is_special(pattern.data[*at]))
        ++*at;
    return (Str){pattern.data + start, *at - start};
}
