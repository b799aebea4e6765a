#include "edit.h"

#include "diag.h"
#include "finder.h"
#include "paths.h"
#include "text_map.h"

typedef struct Place Place;

// The places that have one name, in their present order.
typedef struct {
    Place *first;
    Place **gap; // the link to the first that is not before the editor's gap
} Namesakes;

// A place in a circular list. The places of old members come first in the array, in their old order.
struct Place {
    Member *member;
    Place *previous, *next;
    bool is_anchor;       // it has the name that a or b refers to
    Namesakes *namesakes; // these two are only for m
    Place *next_namesake;
};

// Members go into a gap beside the first anchor. The gap only ever moves forward, so finding it takes linear time in
// all, even if anchors come and go.
typedef struct {
    const Options *options;
    bool is_thin;
    Place *places;
    Place end;
    const char *anchor_name;
    Place *gap; // the place after it
    Edit edit;
} Editor;

static void insert_before(Place *next, Place *place) {
    place->next = next;
    place->previous = next->previous;
    next->previous->next = place;
    next->previous = place;
}

static void unlink_place(Editor *editor, Place *place) {
    place->previous->next = place->next;
    place->next->previous = place->previous;
    if (editor->gap == place)
        editor->gap = place->next;
}

// A file goes by the path that was given until the archive is saved.
static const char *spelling(const Member *member) {
    return member->archive || !member->path ? member->name : member->path;
}

static Place *new_place(Editor *editor, size_t index, Member *member) {
    Place *place = &editor->places[index];
    place->member = member;
    if (editor->anchor_name)
        place->is_anchor =
            text_equal(editor->anchor_name, editor->is_thin ? canonical_path(spelling(member)) : spelling(member));
    return place;
}

static Editor *start_editing(const Options *options, bool is_thin, Members old, size_t added_count) {
    Editor *editor = NEW(Editor);
    *editor = (Editor){options, is_thin, NEW_ARRAY(Place, old.count + added_count), .anchor_name = options->anchor};
    editor->end.previous = editor->end.next = &editor->end;
    if (is_thin && options->anchor)
        editor->anchor_name = canonical_path(options->anchor);
    for (size_t i = 0; i < old.count; i++)
        insert_before(&editor->end, new_place(editor, i, old.items[i]));
    editor->gap = editor->end.next;
    return editor;
}

static Edit finish_editing(Editor *editor) {
    for (Place *place = editor->end.next; place != &editor->end; place = place->next)
        PUSH(editor->edit.members, place->member);
    return editor->edit;
}

static void record(Editor *editor, char action, const char *name) {
    editor->edit.has_changed = true;
    if (editor->options->is_verbose)
        PUSH(editor->edit.log, arena_format("%c - %s", action, name));
}

// As in GNU ar, each member goes right after or before the anchor, so `a` reverses a list, and with no such anchor
// it goes to the end.
static void insert_at_position(Editor *editor, Place *place) {
    bool goes_after = editor->options->position == POSITION_AFTER;
    Place *gap = editor->gap;
    for (; gap != &editor->end && !(goes_after ? gap->previous : gap)->is_anchor; gap = gap->next)
        if (gap->namesakes)
            gap->namesakes->gap = &gap->next_namesake;
    insert_before(gap, place);
    editor->gap = place;
}

static bool is_up_to_date(const Options *options, const Member *old, const Member *file) {
    return options->only_if_newer && options->uses_real_stamps &&
           STAMP_NUMBER(file, date, 10) <= STAMP_NUMBER(old, date, 10);
}

// GNU ar puts a replacement after the first member that goes by the old one's name. That is the old one, unless a
// file of this very name has just replaced an earlier namesake.
static void replace(Editor *editor, TextMap *replaced, Place *old, Place *place) {
    const char *name = old->member->name;
    uint32_t *earlier = text_map_entry(replaced, str_of(name));
    Place *next = *earlier ? editor->places[*earlier].next : old;
    if (*earlier == 0 && text_equal(spelling(place->member), name))
        *earlier = (uint32_t)(place - editor->places);
    if (editor->options->position == POSITION_DEFAULT)
        insert_before(next, place);
    else
        insert_at_position(editor, place);
    unlink_place(editor, old);
}

// A file never replaces another file of the same command, which is how one command stores two of one name. But the
// members of an archive that is added to a thin one are always appended, and a later file can replace them.
Edit add_members(const Options *options, bool is_thin, bool replaces, Members old, Members added) {
    Editor *editor = start_editing(options, is_thin, old, added.count);
    Members rivals = {0};
    for (size_t i = 0; replaces && i < old.count; i++)
        PUSH(rivals, old.items[i]);
    for (size_t i = 0; replaces && is_thin && i < added.count; i++)
        if (added.items[i]->archive)
            PUSH(rivals, added.items[i]);
    Finder *finder = finder_create(options, is_thin, rivals);
    TextMap replaced = {0};

    size_t next_rival = old.count, next_other = old.count + added.count;
    FOR_EACH (next, added) {
        Member *member = *next;
        bool is_rival = replaces && is_thin && member->archive;
        Place *place = new_place(editor, is_rival ? next_rival++ : --next_other, member);
        size_t rival = is_rival ? NOT_FOUND : finder_find(finder, spelling(member), 1);
        if (rival >= next_rival) {
            insert_at_position(editor, place);
            record(editor, 'a', spelling(member));
        } else if (!is_up_to_date(options, rivals.items[rival], member)) {
            finder_take(finder, rival);
            replace(editor, &replaced, &editor->places[rival], place);
            record(editor, 'r', spelling(member));
        }
    }
    return finish_editing(editor);
}

Edit delete_members(const Options *options, bool is_thin, Members old) {
    Editor *editor = start_editing(options, is_thin, old, 0);
    Finder *finder = finder_create(options, is_thin, old);
    FOR_EACH (word, options->files) {
        size_t index = finder_find(finder, *word, options->instance);
        if (index != NOT_FOUND) {
            finder_take(finder, index);
            unlink_place(editor, &editor->places[index]);
            record(editor, 'd', *word);
        } else if (options->is_verbose) {
            PUSH(editor->edit.log, arena_format("No member named `%s'", *word));
        }
    }
    return finish_editing(editor);
}

static void chain_namesakes(Place *places, size_t count) {
    TextMap numbers = {0};
    text_map_reserve(&numbers, count);
    Namesakes *all = NEW_ARRAY(Namesakes, count + 1);
    for (size_t i = count; i-- > 0;) {
        uint32_t *number = text_map_entry(&numbers, str_of(places[i].member->name));
        if (*number == 0)
            *number = (uint32_t)numbers.count;
        Namesakes *namesakes = places[i].namesakes = &all[*number];
        places[i].next_namesake = namesakes->first;
        *namesakes = (Namesakes){&places[i], &namesakes->first};
    }
}

// Earlier moves may have changed which of them comes first.
static void move_first(Editor *editor, Namesakes *namesakes) {
    Place *place = namesakes->first;
    namesakes->first = place->next_namesake;
    if (namesakes->gap == &place->next_namesake)
        namesakes->gap = &namesakes->first;
    unlink_place(editor, place);
    insert_at_position(editor, place);
    place->next_namesake = *namesakes->gap;
    *namesakes->gap = place;
}

Edit move_members(const Options *options, bool is_thin, Members old) {
    Editor *editor = start_editing(options, is_thin, old, 0);
    Finder *finder = finder_create(options, is_thin, old);
    chain_namesakes(editor->places, old.count);
    FOR_EACH (word, options->files) {
        size_t index = finder_find(finder, *word, 1);
        if (index == NOT_FOUND)
            diag_fatal("%s: no entry %s in archive", options->archive, *word);
        move_first(editor, editor->places[index].namesakes);
        record(editor, 'm', *word);
    }
    return finish_editing(editor);
}
