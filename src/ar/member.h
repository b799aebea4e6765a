// A member of an archive, or a file about to become one. Failures here are reported with diag_error.
#pragma once

#include "object_symbols.h"
#include "options.h"

// What a header records beside the name and the size, as text.
typedef struct {
    char date[12], user[6], group[6], mode[8];
} Stamp;

typedef struct {
    const char *name;     // what `t` prints; in a thin archive, a path from the current folder
    const char *archive;  // the archive it was read from, or NULL
    const char *path;     // the file that a thin archive refers to, or would; NULL if there is none
    const char *link;     // `path` as the thin archive stores it; NULL until that is known
    uint64_t offset;      // of the header in the archive that holds the contents; 0 if they are a file of their own
    uint64_t header_size; // there, with a BSD name
    Stamp stamp;
    Bytes contents; // in a thin archive, only the size is set until the member is loaded
    bool is_mapped;
    bool has_stray_slash; // GNU ar leaves one at the end of some name fields

    bool is_scanned;
    ObjectSymbols symbols;
    Str index_names; // of the definitions, each ending in a NUL
} Member;

typedef VECTOR(Member *) Members;

// "ARCHIVE(NAME)", or the path of a file.
const char *member_label(const Member *member);

// The name under which the file at `path` is stored in an ordinary archive.
const char *stored_name(const Options *options, const char *path);

Stamp make_stamp(uint64_t date, unsigned user, unsigned group, unsigned mode);
Stamp deterministic_stamp(void);

// A number from a stamp; 0 if the field is malformed.
#define STAMP_NUMBER(member, field, base) stamp_number((member)->stamp.field, sizeof(member)->stamp.field, base)
uint64_t stamp_number(const char *field, size_t size, unsigned base);

// Reads files, in parallel, and their symbols if an index will be written. Exits if any cannot be read.
Members load_files(const Options *options, TextList paths);

// Gives contents to the members of a thin archive that lack them. Exits if any cannot be read.
void load_members(Members members);

// Loads the members and reads their symbols. Exits if any is a damaged object.
void scan_members(Members members);

// The same with undefined symbols too, even for members that were scanned before.
void scan_members_fully(Members members);

// It reads the symbols if that has not been done, and reports nothing.
ObjectFamily object_family(Member *member);

// The copies share the contents.
Members copy_members(Members members);

// The old contents leave memory, and the symbols must be read again.
void set_contents(Member *member, Bytes contents);

// Starts the worker threads if there is enough to do.
void share_work_on(Members members);
