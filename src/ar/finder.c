#include "finder.h"

#include "diag.h"
#include "paths.h"
#include "text_map.h"

enum { BY_WHOLE_NAME, BY_LAST_PART, KEY_COUNT };

// The members of each key form a chain, in order. Links are indexes plus one, so that 0 ends a chain.
typedef struct {
    uint32_t next[KEY_COUNT];
    bool is_taken;
} Entry;

// Where the last search along a chain stopped, so that the next need not count from the start again.
typedef struct {
    uint32_t last_passed, passed_count;
    size_t other_finds; // those by the other kind of key at that time: each may take a member that was passed
} Bookmark;

struct Finder {
    const Options *options;
    bool is_thin;
    TextMap first[KEY_COUNT];
    VECTOR(Entry) entries;
    Bookmark *bookmarks[KEY_COUNT]; // by the first member of the chain; NULL until they are needed
    size_t finds[KEY_COUNT];
};

static void prepend(Finder *finder, int chain, const char *key, size_t index) {
    uint32_t *first = text_map_entry(&finder->first[chain], str_of(key));
    finder->entries.items[index].next[chain] = *first;
    *first = (uint32_t)index + 1;
}

static void enter(Finder *finder, const char *name, size_t index) {
    if (finder->is_thin || strchr(name, '/'))
        prepend(finder, BY_WHOLE_NAME, finder->is_thin ? canonical_path(name) : name, index);
    if (!finder->is_thin)
        prepend(finder, BY_LAST_PART, stored_name(finder->options, name), index);
}

Finder *finder_create(const Options *options, bool is_thin, Members members) {
    Finder *finder = NEW(Finder);
    *finder = (Finder){options, is_thin, .entries = {NEW_ARRAY(Entry, members.count), members.count, members.count}};
    text_map_reserve(&finder->first[is_thin ? BY_WHOLE_NAME : BY_LAST_PART], members.count);
    for (size_t i = members.count; i-- > 0;)
        enter(finder, members.items[i]->name, i);
    return finder;
}

void finder_put_first(Finder *finder, const Member *member) {
    PUSH(finder->entries, (Entry){0});
    enter(finder, member->name, finder->entries.count - 1);
}

static Bookmark *bookmark_for(Finder *finder, int chain, uint32_t first, size_t instance) {
    if (!finder->bookmarks[chain])
        finder->bookmarks[chain] = NEW_ARRAY(Bookmark, finder->entries.count + 1);
    Bookmark *bookmark = &finder->bookmarks[chain][first];
    if (bookmark->passed_count >= instance || bookmark->other_finds != finder->finds[!chain])
        *bookmark = (Bookmark){.other_finds = finder->finds[!chain]};
    return bookmark;
}

// Taken members are unlinked on the way, so that taking all of one name in turn is not quadratic.
static size_t follow(Finder *finder, int chain, const char *key, size_t instance) {
    uint32_t *link = text_map_entry(&finder->first[chain], str_of(key));
    Bookmark *bookmark = instance > 1 ? bookmark_for(finder, chain, *link, instance) : &(Bookmark){0};
    if (bookmark->last_passed != 0)
        link = &finder->entries.items[bookmark->last_passed - 1].next[chain];
    while (*link != 0) {
        Entry *entry = &finder->entries.items[*link - 1];
        if (entry->is_taken) {
            *link = entry->next[chain];
        } else if (bookmark->passed_count + 1 == instance) {
            finder->finds[chain]++;
            return *link - 1;
        } else {
            bookmark->last_passed = *link;
            bookmark->passed_count++;
            link = &entry->next[chain];
        }
    }
    return NOT_FOUND;
}

size_t finder_find(Finder *finder, const char *word, size_t instance) {
    if (finder->entries.count == 0)
        return NOT_FOUND;
    size_t index = follow(finder, BY_WHOLE_NAME, finder->is_thin ? canonical_path(word) : word, instance);
    return index != NOT_FOUND ? index : follow(finder, BY_LAST_PART, stored_name(finder->options, word), instance);
}

void finder_take(Finder *finder, size_t index) {
    finder->entries.items[index].is_taken = true;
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
