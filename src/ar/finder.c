#include "finder.h"

#include "diag.h"
#include "paths.h"
#include "text_map.h"

// The members of each key, in order. Links are indexes plus one, so that 0 ends a chain.
typedef struct {
    TextMap first;
    uint32_t *next;
} Chains;

struct Finder {
    const Options *options;
    bool is_thin;
    size_t count;
    Chains whole, last_part;
    bool *is_taken, *has_namesake;
};

static Chains create_chains(size_t count) {
    return (Chains){.next = NEW_ARRAY(uint32_t, count)};
}

static void prepend(Finder *finder, Chains *chains, const char *key, size_t index) {
    uint32_t *first = text_map_entry(&chains->first, str_of(key));
    if (*first != 0)
        finder->has_namesake[index] = finder->has_namesake[*first - 1] = true;
    chains->next[index] = *first;
    *first = (uint32_t)index + 1;
}

Finder *finder_create(const Options *options, bool is_thin, Members members) {
    Finder *finder = NEW(Finder);
    *finder = (Finder){options,
                       is_thin,
                       members.count,
                       create_chains(members.count),
                       create_chains(members.count),
                       NEW_ARRAY(bool, members.count),
                       NEW_ARRAY(bool, members.count)};
    for (size_t i = members.count; i-- > 0;) {
        const char *name = members.items[i]->name;
        if (is_thin || strchr(name, '/'))
            prepend(finder, &finder->whole, is_thin ? canonical_path(name) : name, i);
        if (!is_thin)
            prepend(finder, &finder->last_part, stored_name(options, name), i);
    }
    return finder;
}

// Taken members are unlinked on the way, so that taking all of one name in turn is not quadratic.
static size_t follow(const Finder *finder, Chains *chains, const char *key, size_t instance) {
    for (uint32_t *link = text_map_entry(&chains->first, str_of(key)); *link != 0;) {
        size_t index = *link - 1;
        if (finder->is_taken[index])
            *link = chains->next[index];
        else if (--instance == 0)
            return index;
        else
            link = &chains->next[index];
    }
    return NOT_FOUND;
}

size_t finder_find(Finder *finder, const char *word, size_t instance) {
    if (finder->count == 0)
        return NOT_FOUND;
    size_t index = follow(finder, &finder->whole, finder->is_thin ? canonical_path(word) : word, instance);
    return index != NOT_FOUND ? index
                              : follow(finder, &finder->last_part, stored_name(finder->options, word), instance);
}

void finder_take(Finder *finder, size_t index) {
    finder->is_taken[index] = true;
}

bool finder_has_namesake(const Finder *finder, size_t index) {
    return finder->has_namesake[index];
}

Members select_members(const Options *options, bool is_thin, Members members, TextList words) {
    if (words.count == 0)
        return members;
    Finder *finder = finder_create(options, is_thin, members);
    Members selected = {0};
    FOR_EACH (word, words) {
        size_t index = finder_find(finder, *word, options->instance);
        if (index == NOT_FOUND) {
            diag_warning("no entry %s in archive", *word);
            continue;
        }
        finder_take(finder, index);
        PUSH(selected, members.items[index]);
    }
    return selected;
}
