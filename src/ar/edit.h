// The operations that change which members an archive has, and their order. They touch no file.
#pragma once

#include "member.h"

typedef struct {
    Members members;
    bool has_changed;
    TextList log; // what `v` prints once the archive is saved
} Edit;

// r, which `replaces`, and q.
Edit add_members(const Options *options, bool is_thin, bool replaces, Members old, Members added);

// d and m, of the members that options->files name.
Edit delete_members(const Options *options, bool is_thin, Members old);
Edit move_members(const Options *options, bool is_thin, Members old);
