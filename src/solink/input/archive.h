// An archive as the link sees it: members that are read only when wanted, and which of them defines each name.
// The objects between --start-lib and --end-lib make one too.
#pragma once

#include "archive_reader.h"
#include "input/unit.h"

typedef struct {
    uint32_t name;
    uint32_t member;
} ArchiveEntry;

typedef struct {
    uint64_t offset;
    Unit *unit;     // NULL until archive_member is called
    bool is_queued; // to be read ahead
} LazyMember;

typedef struct {
    const char *path;
    Archive archive;
    uint32_t number; // among the archives of the link
    VECTOR(LazyMember) members;
    VECTOR(ArchiveEntry) entries; // in the order of the index
    ArchiveSymbols index;         // until its names are interned
    bool is_indexed;              // `entries` is complete
} LazyArchive;

typedef VECTOR(LazyArchive *) LazyArchives;

// Every member that may be an object, in order.
Error archive_list_members(const char *path, const Archive *archive, Units *members);

// The unit is made at the first call, and nothing of it is read yet.
Unit *archive_member(LazyArchive *archive, uint32_t member);

// Completes `entries` of each archive, in parallel. Where there is no index, the members' own symbols make one.
void archives_index(LazyArchive *const *archives, size_t count, InternTable *names, const Target *target);
