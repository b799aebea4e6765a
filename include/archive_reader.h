// The archive reader, for every format. It checks bounds, opens no file, and never exits.
#pragma once

#include "archive_format.h"
#include "vector.h"

typedef struct {
    Bytes bytes;
    bool is_thin;
    bool has_index;
    uint64_t first_member; // the offset of the first header after the index and the table of long names
    ArchiveFormat format;  // as far as the special members show it
    Bytes index;
    unsigned index_word_size; // 4 or 8
    Str long_names;
} Archive;

typedef struct {
    Str name;        // in a thin archive, a path relative to the archive's folder, or absolute
    Bytes contents;  // in a thin archive, only the size is set
    uint64_t offset; // of the header
    uint64_t next;   // of the next header; at or past the end of the archive if there is none
    // Not 0 if a thin archive refers to a member of an ordinary one: `name` is then the path of that archive, and
    // this is the offset of the member's header in it.
    uint64_t nested_offset;
} ArchiveMember;

typedef struct {
    Str name;
    uint64_t member; // the offset of its header, not yet checked
} ArchiveSymbol;

typedef VECTOR(ArchiveMember) ArchiveMembers;
typedef VECTOR(ArchiveSymbol) ArchiveSymbols;

bool archive_has_magic(Bytes bytes);

// Reads only the special members at the front.
Error archive_open(Bytes bytes, Archive *archive);

// An ordinary member: the index or the table of long names is an error here.
Error archive_member_at(const Archive *archive, uint64_t offset, ArchiveMember *member);

static inline const ArchiveHeader *archive_header(const Archive *archive, const ArchiveMember *member) {
    return (const ArchiveHeader *)(archive->bytes.data + member->offset);
}

// The number in a field of a header; a blank field is 0. False if the field holds anything else.
bool archive_parse_number(Str field, unsigned base, uint64_t *number);

#define ARCHIVE_FIELD(header, field) ((Str){(header)->field, sizeof(header)->field})

// Every ordinary member, in order.
Error archive_read_members(const Archive *archive, ArchiveMembers *members);

// The index, in its stored order.
Error archive_read_index(const Archive *archive, ArchiveSymbols *symbols);

// Notices, without reading the whole index, an archive that was cut off between two members.
Error archive_check_index(const Archive *archive);

// The path from the current folder to a member of the thin archive at `archive_path`.
const char *archive_thin_member_path(const char *archive_path, Str name);
