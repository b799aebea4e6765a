#include "library.h"

#include "diag.h"
#include "text_map.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define RELEASE_STEP (32 * MIB)

enum {
    LOST_RACE_LIMIT = 10000,
    EXIT_NO_ARCHIVE = 9, // as in GNU ar
    SYMBOLIC_LINK_LIMIT = 40,
    NESTING_LIMIT = 16,
    NESTED_ARCHIVE_LIMIT = 10000, // archives that each name the next one twice would otherwise take for ever
};

static void check(const char *path, Error error) {
    if (error)
        diag_fatal("%s: %s", path, error);
}

static void take_header(Member *member, const Archive *archive, const ArchiveMember *stored) {
    const ArchiveHeader *header = archive_header(archive, stored);
    memcpy(&member->stamp, (const char *)header + offsetof(ArchiveHeader, date), sizeof member->stamp);
    member->has_stray_slash = header->name[sizeof header->name - 1] == '/';
}

static void take_contents(Member *member, const Archive *archive, const ArchiveMember *stored) {
    member->contents = stored->contents;
    member->offset = stored->offset;
    member->header_size = (uint64_t)(stored->contents.data - archive->bytes.data) - stored->offset;
}

// An ordinary archive whose members a thin one refers to.
typedef struct {
    InputFile file;
    Archive archive;
} Holder;

typedef struct {
    VECTOR(Holder) list;
    TextMap numbers; // by path, from 1
} Holders;

static const Holder *holder_of(const Member *member, Holders *holders) {
    uint32_t *number = text_map_entry(&holders->numbers, str_of(member->path));
    if (*number == 0) {
        Holder holder;
        check(member_label(member), input_file_open(member->path, &holder.file));
        check(member_label(member), archive_open(holder.file.bytes, &holder.archive));
        if (holder.archive.is_thin)
            check(member_label(member), "a thin archive cannot refer to a place in another thin archive");
        PUSH(holders->list, holder);
        *number = (uint32_t)holders->list.count;
    }
    return &holders->list.items[*number - 1];
}

static void read_nested_member(Member *member, uint64_t offset, const Holder *holder) {
    ArchiveMember nested;
    Error error = archive_member_at(&holder->archive, offset, &nested);
    if (error)
        diag_fatal("%s: %s; it may have changed since it was added", member_label(member), error);
    take_contents(member, &holder->archive, &nested);
    member->name = arena_text(nested.name);
    member->is_mapped = holder->file.is_mapped;
}

static Member *new_member(const Library *library, const ArchiveMember *stored, Holders *holders) {
    Member *member = NEW(Member);
    *member = (Member){.name = arena_text(stored->name), .archive = library->path, .contents = stored->contents};
    take_header(member, &library->archive, stored);
    if (!library->archive.is_thin) {
        member->path = library->path;
        member->is_mapped = library->file.is_mapped;
        take_contents(member, &library->archive, stored);
        return member;
    }
    member->link = member->name;
    member->name = member->path = archive_thin_member_path(library->path, stored->name);
    if (stored->nested_offset != 0)
        read_nested_member(member, stored->nested_offset, holder_of(member, holders));
    return member;
}

// Reading a header brings in the pages around it, which a member that is replaced or only listed never needs.
void library_read_members(Library *library) {
    if (!library->exists)
        return;
    const Archive *archive = &library->archive;
    check(library->path, archive_open(library->file.bytes, &library->archive));
    library->format = (Format){archive->format, archive->index_word_size == 8};
    Holders holders = {0};
    ArchiveMember stored;
    for (uint64_t offset = archive->first_member, released = 0; offset < archive->bytes.size; offset = stored.next) {
        check(library->path, archive_member_at(archive, offset, &stored));
        Member *member = new_member(library, &stored, &holders);
        PUSH(library->members, member);
        if (!archive->is_thin && member->header_size != sizeof(ArchiveHeader))
            library->format.dialect = ARCHIVE_BSD;
        if (library->file.is_mapped && offset - released >= RELEASE_STEP) {
            input_file_release((Bytes){archive->bytes.data + released, offset - released});
            released = offset;
        }
    }
    check(library->path, archive_check_index(archive));
}

static Library library_of(const InputFile *file) {
    Library library = {.path = file->path, .exists = true, .file = *file};
    library_read_members(&library);
    return library;
}

Library library_read(const char *path) {
    InputFile file;
    Error error = input_file_open(path, &file);
    if (error && errno == ENOENT) {
        diag_error("%s: %s", path, error);
        exit(EXIT_NO_ARCHIVE);
    }
    check(path, error);
    return library_of(&file);
}

// The last link may dangle. Returns whether the file exists.
static bool follow_links(Library *library) {
    library->target = library->path;
    for (int links = 0; lstat(library->target, &library->status) == 0; links++) {
        if (!S_ISLNK(library->status.st_mode))
            return true;
        char text[PATH_MAX];
        ssize_t size = readlink(library->target, text, sizeof text);
        if (size < 0 || links == SYMBOLIC_LINK_LIMIT)
            check(library->path, size < 0 ? system_error() : "too many levels of symbolic links");
        library->target = archive_thin_member_path(library->target, (Str){text, (size_t)size});
    }
    if (errno != ENOENT)
        check(library->path, system_error());
    return false;
}

// False if another process replaced or removed the archive meanwhile. NFS locks only files that are open for writing.
static bool try_lock(Library *library) {
    int descriptor = open(library->target, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        descriptor = open(library->target, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT)
        return false;
    if (descriptor < 0)
        check(library->path, system_error());
    // Where the filesystem has no locks, the update is still atomic.
    while (flock(descriptor, LOCK_EX) != 0 && errno == EINTR)
        continue;
    struct stat named;
    if (fstat(descriptor, &library->status) != 0)
        check(library->path, system_error());
    if (stat(library->target, &named) != 0 || named.st_dev != library->status.st_dev ||
        named.st_ino != library->status.st_ino) {
        close(descriptor);
        return false;
    }
    library->descriptor = descriptor;
    return true;
}

// A filesystem whose answers disagree would otherwise be asked for ever.
void count_lost_race(const char *path) {
    static unsigned count;
    if (++count == LOST_RACE_LIMIT)
        diag_fatal("%s: gave up, as it seemed to be replaced %d times during the update", path, LOST_RACE_LIMIT);
}

Library library_lock(const char *path) {
    Library library = {.path = path, .target = path};
    library.is_stream = stat(path, &library.status) == 0 && !S_ISREG(library.status.st_mode);
    if (library.is_stream && S_ISDIR(library.status.st_mode))
        check(path, "is a directory");
    while (!library.is_stream && follow_links(&library)) {
        if (!try_lock(&library)) {
            count_lost_race(path);
            continue;
        }
        check(path, input_file_load(path, library.descriptor, &library.status, &library.file));
        library.exists = true;
        break;
    }
    return library;
}

// Closing is not enough: a mapping of the archive would keep the lock.
void library_unlock(const Library *library) {
    if (!library->exists)
        return;
    flock(library->descriptor, LOCK_UN);
    close(library->descriptor);
}

typedef struct {
    Members members;
    unsigned nested_archives;
} Flattening;

static void flatten(Flattening *flattening, Member *member, unsigned depth) {
    if (member->offset != 0 || !archive_has_magic(member->contents)) {
        PUSH(flattening->members, member);
        return;
    }
    if (depth == NESTING_LIMIT)
        diag_fatal("%s: thin archives are nested more than %d deep", member->path, NESTING_LIMIT);
    if (depth > 0 && ++flattening->nested_archives > NESTED_ARCHIVE_LIMIT)
        diag_fatal("%s: thin archives refer to more than %d other archives", member->path, NESTED_ARCHIVE_LIMIT);
    Library library = library_of(&(InputFile){member->path, member->contents, .is_mapped = member->is_mapped});
    load_members(library.members);
    FOR_EACH (inner, library.members) {
        (*inner)->link = NULL;
        flatten(flattening, *inner, depth + 1);
    }
}

Members flatten_archives(Members files) {
    Flattening flattening = {0};
    FOR_EACH (file, files)
        flatten(&flattening, *file, 0);
    return flattening.members;
}
