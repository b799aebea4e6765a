#include "update.h"

#include "diag.h"
#include "edit.h"
#include "rewrite/seal.h"
#include "rewrite/strip.h"
#include "write/save.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

// The libdep plugin of GNU ld reads this member.
static Member *dependency_member(const Options *options) {
    Member *member = NEW(Member);
    member->name = member->path = "__.LIBDEP";
    member->contents = (Bytes){(const uint8_t *)options->dependencies, strlen(options->dependencies) + 1};
    member->stamp =
        options->uses_real_stamps ? make_stamp((uint64_t)time(NULL), getuid(), getgid(), 0644) : deterministic_stamp();
    return member;
}

static bool will_be_thin(const Options *options, const Library *library) {
    if (library->members.count == 0)
        return options->is_thin || library->archive.is_thin;
    if (options->is_thin && !library->archive.is_thin && adds_files(options))
        diag_fatal("%s: cannot convert an ordinary archive to a thin one", library->path);
    return library->archive.is_thin;
}

static Members prepare_for_thin(const Options *options, Members files) {
    if (options->exports || options->strips_debug || options->dependencies)
        diag_fatal("%s: a thin archive holds no contents, so --exports, --strip-debug and l cannot apply",
                   options->archive);
    return flatten_archives(files);
}

static Members prepare_for_ordinary(const Options *options, const Library *library, Members files) {
    if (options->flattens_archives) {
        files = flatten_archives(files);
        FOR_EACH (member, files) {
            if ((*member)->archive && (*member)->offset == 0)
                (*member)->name = stored_name(options, (*member)->name);
            if (!options->uses_real_stamps)
                (*member)->stamp = deterministic_stamp();
        }
    }
    if (is_sealed(library))
        refuse_unsealed_objects(library, files);
    if (options->exports)
        seal_members(options->exports, options->strips_debug, files);
    else if (options->strips_debug)
        strip_members(files);
    if (options->dependencies)
        PUSH(files, dependency_member(options));
    return files;
}

// GNU ar takes qs and qS for r. llvm-ar, whose formats the others are, does not.
static bool replaces_members(const Options *options, const Library *library) {
    return options->operation == OPERATION_REPLACE ||
           (options->index != INDEX_DEFAULT && !options->flattens_archives && library->format.dialect == ARCHIVE_GNU);
}

static Edit edit_members(const Options *options, const Library *library, bool is_thin, Members files) {
    if (options->operation == OPERATION_DELETE)
        return delete_members(options, is_thin, library->members);
    if (options->operation == OPERATION_MOVE)
        return move_members(options, is_thin, library->members);
    files = copy_members(files); // so that another attempt can start from the files as they were read
    files = is_thin ? prepare_for_thin(options, files) : prepare_for_ordinary(options, library, files);
    return add_members(options, is_thin, replaces_members(options, library), library->members, files);
}

static bool must_be_written(const Options *options, const Library *library, const Edit *edit) {
    return edit->has_changed || !library->exists || options->syncs || options->format ||
           (adds_files(options) && options->index == INDEX_ALWAYS && !library->archive.has_index);
}

static bool try_update(const Options *options, Members files) {
    Library library = library_lock(options->archive);
    if (!options->syncs)
        library_read_members(&library);
    else if (library.file.bytes.size != 0 && !archive_has_magic(library.file.bytes))
        diag_fatal("%s: not an archive", library.path);
    if (options->index == INDEX_NEVER && is_sealed(&library))
        diag_fatal("%s is sealed, and needs its index: leave out S", library.path);
    bool is_thin = will_be_thin(options, &library);
    Edit edit = edit_members(options, &library, is_thin, files);
    // GNU ar gives an archive that starts empty the ordinary magic.
    is_thin &= edit.has_changed || library.members.count != 0;
    if (!must_be_written(options, &library, &edit))
        touch_library(&library);
    else if (!save_library(options, &library, is_thin, edit.members))
        return false;
    library_unlock(&library);

    if (!library.exists && !library.is_stream && !options->creates_quietly)
        diag_note("creating %s", library.path);
    FOR_EACH (line, edit.log)
        puts(*line);
    return true;
}

void update_archive(const Options *options) {
    Members files = adds_files(options) ? load_files(options, options->files) : (Members){0};
    while (!try_update(options, files))
        continue;
}

// False if there is no such file.
static bool index_archive(const Options *options, const char *path) {
    Library library = library_lock(path);
    if (library.is_stream)
        diag_fatal("%s: not a regular file", path);
    if (!library.exists)
        return false;
    library_read_members(&library);
    if (options->only_touches)
        touch_library(&library);
    else
        save_library(options, &library, library.archive.is_thin, library.members);
    library_unlock(&library);
    return true;
}

// A missing archive does not hold up the others.
void index_archives(const Options *options) {
    TextList missing = {0};
    for (size_t i = 0; i < (options->is_ranlib ? options->files.count : 1); i++) {
        const char *path = options->is_ranlib ? options->files.items[i] : options->archive;
        if (!index_archive(options, path))
            PUSH(missing, path);
    }
    FOR_EACH (path, missing)
        diag_error("%s: no such file or directory", *path);
}
