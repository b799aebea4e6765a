#include "member.h"

#include "archive_reader.h"
#include "diag.h"
#include "input_file.h"
#include "parallel.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

// With less than either, starting a thread costs more than it saves.
#define PARALLEL_MEMBER_COUNT 32
#define PARALLEL_BYTE_COUNT (2 * MIB)

enum { LONGEST_SHORT_NAME = 15 };

const char *member_label(const Member *member) {
    return member->archive ? arena_format("%s(%s)", member->archive, member->name) : member->path;
}

const char *stored_name(const Options *options, const char *path) {
    const char *name = options->keeps_paths ? path : base_name(path);
    return options->truncates_names ? arena_text((Str){name, strnlen(name, LONGEST_SHORT_NAME)}) : name;
}

Stamp make_stamp(uint64_t date, unsigned user, unsigned group, unsigned mode) {
    const char *text = arena_format("%-12.12s%-6.6s%-6.6s%-8o", arena_format("%" PRIu64, date),
                                    arena_format("%u", user), arena_format("%u", group), mode);
    Stamp stamp;
    memcpy(&stamp, text, sizeof stamp);
    return stamp;
}

Stamp deterministic_stamp(void) {
    return (Stamp){"0           ", "0     ", "0     ", "644     "};
}

uint64_t stamp_number(const char *field, size_t size, unsigned base) {
    uint64_t number;
    return archive_parse_number((Str){field, size}, base, &number) ? number : 0;
}

Members copy_members(Members members) {
    Members copies = {NEW_ARRAY(Member *, members.count), members.count, members.count};
    Member *block = NEW_ARRAY(Member, members.count);
    for (size_t i = 0; i < members.count; i++)
        copies.items[i] = memcpy(&block[i], members.items[i], sizeof(Member));
    return copies;
}

void set_contents(Member *member, Bytes contents) {
    if (member->is_mapped)
        input_file_release(member->contents);
    member->contents = contents;
    member->is_mapped = member->is_scanned = false;
}

void share_work_on(Members members) {
    uint64_t size = 0;
    for (size_t i = 0; i < min_u64(members.count, PARALLEL_MEMBER_COUNT); i++)
        size += members.items[i]->contents.size;
    if (members.count >= PARALLEL_MEMBER_COUNT || size >= PARALLEL_BYTE_COUNT)
        parallel_start();
}

// Names that overlap in a damaged string table could make an index of any size.
static Error join_index_names(Member *member) {
    size_t size = 0;
    FOR_EACH (symbol, member->symbols.list)
        size += symbol->name.size + 1;
    if (size > 16 * member->contents.size + MIB)
        return "corrupt object: its symbols' names are far larger than the file";
    char *next = NEW_ARRAY(char, size);
    member->index_names = (Str){next, size};
    FOR_EACH (symbol, member->symbols.list)
        next = (char *)mempcpy(next, symbol->name.data, symbol->name.size) + 1;
    return NULL;
}

static Error scan(Member *member, bool wants_undefined) {
    member->symbols = (ObjectSymbols){.wants_undefined = wants_undefined};
    Error error = read_object_symbols(member->contents, &member->symbols);
    if (!error && !wants_undefined)
        error = join_index_names(member);
    member->is_scanned = !error && !wants_undefined;
    return error;
}

ObjectFamily object_family(Member *member) {
    if (!member->is_scanned && member->contents.data)
        scan(member, false);
    return member->symbols.family;
}

static bool load(Member *member, struct stat *status) {
    InputFile file = {0};
    int descriptor = open(member->path, O_RDONLY | O_CLOEXEC | (member->archive ? O_NONBLOCK : 0));
    Error error = descriptor < 0 || fstat(descriptor, status) != 0 ? system_error() : NULL;
    if (!error && member->archive && !S_ISREG(status->st_mode))
        error = "not a regular file";
    if (!error)
        error = input_file_load(member->path, descriptor, status, &file);
    if (descriptor >= 0)
        close(descriptor);
    if (error) {
        diag_error("cannot read %s: %s", member_label(member), error);
        return false;
    }
    member->contents = file.bytes;
    member->is_mapped = file.is_mapped;
    return true;
}

typedef struct {
    const Options *options;
    Members members;
} Loading;

// Symbols are read while the file is in the cache, unless it is about to be stripped. A failure counts only if
// scan_members meets it again.
static void load_file_task(void *context, size_t index) {
    const Options *options = ((Loading *)context)->options;
    Member *member = ((Loading *)context)->members.items[index];
    struct stat status;
    if (!load(member, &status))
        return;
    member->stamp = options->uses_real_stamps ? make_stamp(status.st_mtime < 0 ? 0 : (uint64_t)status.st_mtime,
                                                           status.st_uid, status.st_gid, status.st_mode)
                                              : deterministic_stamp();
    if (options->index != INDEX_NEVER && !options->strips_debug)
        scan(member, false);
}

Members load_files(const Options *options, TextList paths) {
    Loading loading = {options, {NEW_ARRAY(Member *, paths.count), paths.count, paths.count}};
    Member *members = NEW_ARRAY(Member, paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        Member *member = loading.members.items[i] = &members[i];
        member->path = paths.items[i];
        member->name = stored_name(options, member->path);
        member->has_stray_slash = strlen(member->name) == LONGEST_SHORT_NAME;
    }
    share_work_on(loading.members);
    parallel_for(paths.count, load_file_task, &loading);
    diag_checkpoint();
    return loading.members;
}

static bool ensure_loaded(Member *member) {
    struct stat status;
    return member->contents.data || load(member, &status);
}

static void load_task(void *members, size_t index) {
    ensure_loaded(((Member **)members)[index]);
}

static void scan_and_report(Member *member, bool wants_undefined) {
    Error error = NULL;
    if (ensure_loaded(member) && (wants_undefined || !member->is_scanned))
        error = scan(member, wants_undefined);
    if (error)
        diag_error("%s: %s", member_label(member), error);
    else if (member->symbols.unreadable)
        diag_warning("%s: its symbols are left out, because it is %s", member_label(member),
                     member->symbols.unreadable);
}

static void scan_task(void *members, size_t index) {
    scan_and_report(((Member **)members)[index], false);
}

static void scan_fully_task(void *members, size_t index) {
    scan_and_report(((Member **)members)[index], true);
}

static void for_each_member(Members members, ParallelTask *task) {
    share_work_on(members);
    parallel_for(members.count, task, members.items);
    diag_checkpoint();
}

void load_members(Members members) {
    for_each_member(members, load_task);
}

void scan_members(Members members) {
    for_each_member(members, scan_task);
}

void scan_members_fully(Members members) {
    for_each_member(members, scan_fully_task);
}
