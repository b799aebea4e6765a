#include "save.h"

#include "diag.h"
#include "header.h"
#include "output_file.h"
#include "parallel.h"
#include "paths.h"
#include "sort.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

// One huge page, so that where the file is mapped no two threads wait for the same one.
#define WINDOW_SIZE (2 * MIB)
#define BUFFER_SIZE (256 * KIB) // divides it
#define SMALLEST_RELEASE (256 * KIB)
#define SMALLEST_PAGE (4 * KIB)

enum { COFF_MEMBER_LIMIT = 0xfffe };

// As in llvm-ar, an archive keeps its format, and the first member decides what the archive itself does not show.
static Format follow_members(const Library *library, Members members) {
    ObjectFamily family = members.count != 0 ? object_family(members.items[0]) : FAMILY_NONE;
    Format format = library->format;
    bool is_new = library->members.count == 0 && !library->archive.has_index;
    if (family == FAMILY_MACHO && (is_new || format.dialect == ARCHIVE_BSD))
        format.dialect = ARCHIVE_DARWIN;
    if (family == FAMILY_COFF && format.dialect == ARCHIVE_GNU && !library->archive.has_index)
        format.dialect = ARCHIVE_COFF;
    return format;
}

static void choose_format(const Options *options, const Library *library, ArchivePlan *plan) {
    Format format = options->format ? *options->format : follow_members(library, plan->members);
    if (plan->is_thin && options->format && has_bsd_names(format))
        diag_fatal("%s: only the GNU format has thin archives", library->path);
    plan->follows_llvm = format.dialect != ARCHIVE_GNU && !plan->is_thin;
    // What sets COFF apart is its second index, which counts members in 16 bits.
    bool has_coff_index = options->index != INDEX_NEVER && plan->members.count <= COFF_MEMBER_LIMIT;
    if (plan->is_thin || (format.dialect == ARCHIVE_COFF && !has_coff_index))
        format.dialect = ARCHIVE_GNU;
    plan->format = format;
}

// Apple's and Microsoft's linkers want an index even if it is empty.
static bool needs_index(Format format, Members members) {
    FOR_EACH (member, members)
        if ((*member)->symbols.family != FAMILY_NONE)
            return true;
    return format.dialect == ARCHIVE_DARWIN || format.dialect == ARCHIVE_COFF;
}

static ArchivePlan plan_archive(const Options *options, const Library *library, bool is_thin, Members members) {
    if (options->index != INDEX_NEVER)
        scan_members(members);
    if (is_thin)
        link_thin_members(library->path, members);
    else if (options->truncates_names)
        FOR_EACH (member, members)
            (*member)->name = stored_name(options, (*member)->name);
    ArchivePlan plan = {library->path, .is_thin = is_thin, .uses_real_stamps = options->uses_real_stamps,
                        .members = members};
    choose_format(options, library, &plan);
    plan.has_index = options->index != INDEX_NEVER && needs_index(plan.format, members);
    return plan;
}

// Contents from any other place are not compared: reading them takes nearly as long as writing.
static bool is_already_stored(const ArchivePlan *plan, const Layout *layout, const Library *library) {
    Bytes old = library->archive.bytes;
    if (!library->exists || layout->size != old.size)
        return false;
    FOR_EACH (member, plan->members)
        if (!plan->is_thin && (uintptr_t)(*member)->contents.data - (uintptr_t)old.data > old.size)
            return false;
    FOR_EACH (piece, layout->pieces) {
        const uint8_t *stored = old.data + piece->offset;
        if (piece->bytes.data != stored && memcmp(piece->bytes.data, stored, piece->bytes.size) != 0)
            return false;
    }
    return true;
}

typedef struct {
    const Layout *layout;
    OutputFile *file;
} Filling;

// Copied pages are released, so that memory stays far below the archive's size. Neighbouring members of an old
// archive are released together; a gap of less than a page between them can hold nothing else.
static void release_later(Bytes *pending, Bytes part) {
    uintptr_t gap = (uintptr_t)part.data - ((uintptr_t)pending->data + pending->size);
    if (part.data && gap < SMALLEST_PAGE) {
        pending->size += gap + part.size;
        return;
    }
    if (pending->size >= SMALLEST_RELEASE)
        input_file_release(*pending);
    *pending = part;
}

// The pieces are gathered in a buffer, so that inputs are not read while other threads wait to write.
static void fill_window(void *context, size_t index) {
    const Filling *filling = context;
    const Layout *layout = filling->layout;
    Range window = task_range(index, WINDOW_SIZE, layout->size);
    const Piece *piece = layout->pieces.items;
    piece += FIRST_WHERE(i, layout->pieces.count - 1, piece[i + 1].offset > window.begin);
    uint8_t *buffer = scratch_alloc(min_u64(BUFFER_SIZE, layout->size));
    Bytes copied = {0};
    for (uint64_t offset = window.begin; offset < window.end;) {
        uint64_t skipped = offset - piece->offset, filled = offset % BUFFER_SIZE;
        Bytes part = {piece->bytes.data + skipped, min_u64(piece->bytes.size - skipped, BUFFER_SIZE - filled)};
        memcpy(buffer + filled, part.data, part.size);
        if (piece->is_mapped)
            release_later(&copied, part);
        piece += skipped + part.size == piece->bytes.size;
        offset += part.size;
        filled += part.size;
        if (filled == BUFFER_SIZE || offset == window.end)
            output_file_put(filling->file, offset - filled, (Bytes){buffer, filled});
    }
    free(buffer);
    release_later(&copied, (Bytes){0});
    output_file_release(filling->file, window.begin, window.end - window.begin);
}

static OutputRequest request_for(const Library *library) {
    OutputRequest request = {.folder = AT_FDCWD, .path = library->target, .mode = 0666};
    if (library->exists) {
        request.mode = library->status.st_mode & ALLPERMS;
        request.ignores_umask = true;
        request.owner = &library->status;
    } else if (!library->is_stream) {
        request.policy = OUTPUT_KEEP_OLD;
    }
    return request;
}

static bool write_layout(const Library *library, const Layout *layout) {
    OutputRequest request = request_for(library);
    Filling filling = {.layout = layout};
    Error error = output_file_request(&request, layout->size, &filling.file);
    if (!error) {
        parallel_for(divide_up(layout->size, WINDOW_SIZE), fill_window, &filling);
        error = output_file_commit(filling.file);
    }
    if (error && (errno != EEXIST || request.policy != OUTPUT_KEEP_OLD))
        diag_fatal("cannot write %s: %s", library->path, error);
    if (error)
        count_lost_race(library->path);
    return !error;
}

void touch_library(const Library *library) {
    if (futimens(library->descriptor, NULL) != 0)
        diag_fatal("cannot set the time of %s: %s", library->path, system_error());
}

bool save_library(const Options *options, const Library *library, bool is_thin, Members members) {
    share_work_on(members);
    ArchivePlan plan = plan_archive(options, library, is_thin, members);
    Layout layout = lay_out_archive(&plan);
    if (!is_already_stored(&plan, &layout, library))
        return write_layout(library, &layout);
    touch_library(library);
    return true;
}
