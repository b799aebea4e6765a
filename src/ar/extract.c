#include "extract.h"

#include "diag.h"
#include "output_file.h"
#include "parallel.h"
#include "text_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const Options *options;
    int folder;
    Members members;
    const char **paths; // NULL for a member that a later one would overwrite
} Extraction;

static bool leads_out(const char *name) {
    return name[0] == '/' || text_equal(name, "..") || starts_with(name, "../") || ends_with(name, "/..") ||
           strstr(name, "/../");
}

static const char *safe_path(const Member *member) {
    const char *last = base_name(member->name);
    if (text_equal(last, "") || text_equal(last, ".") || text_equal(last, ".."))
        diag_fatal("%s: a file cannot have this name", member_label(member));
    if (!leads_out(member->name))
        return member->name;
    diag_warning("%s: the name leads out of the folder; extracting it as %s", member_label(member), last);
    return last;
}

// Opens the folder of `path` one part at a time, creating what is missing. Returns `root` if there is no such part.
static int open_folder_of(int root, const char *path) {
    int folder = root;
    for (const char *slash; folder >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        if (slash == path)
            continue;
        const char *part = arena_text((Str){path, (size_t)(slash - path)});
        mkdirat(folder, part, 0777);
        int inner = openat(folder, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder != root)
            close(folder);
        folder = inner;
    }
    return folder;
}

static void extract_task(void *context, size_t index) {
    const Extraction *extraction = context;
    const Member *member = extraction->members.items[index];
    const char *path = extraction->paths[index];
    if (!path)
        return;
    struct timespec date = {.tv_sec = (time_t)STAMP_NUMBER(member, date, 10)};
    OutputRequest request = {
        .folder = open_folder_of(extraction->folder, path),
        .path = base_name(path),
        .policy = OUTPUT_REPLACE_ANY,
        .mode = STAMP_NUMBER(member, mode, 8) & ACCESSPERMS,
        .ignores_umask = true,
        .modified = extraction->options->keeps_dates ? &date : NULL,
    };
    Error error = request.folder < 0 ? system_error() : output_file_write(&request, member->contents);
    if (error)
        diag_error("cannot extract %s: %s", member_label(member), error);
    if (request.folder >= 0 && request.folder != extraction->folder)
        close(request.folder);
}

static void choose_paths(Extraction *extraction) {
    const Options *options = extraction->options;
    TextMap last = {0};
    for (size_t i = 0; i < extraction->members.count; i++) {
        const Member *member = extraction->members.items[i];
        const char *path = extraction->paths[i] = safe_path(member), *folder = options->output_folder;
        if (options->is_verbose)
            printf("x - %s%s%s\n", folder ? folder : "", folder && !ends_with(folder, "/") ? "/" : "", path);
        uint32_t *earlier = text_map_entry(&last, str_of(path));
        if (*earlier != 0) {
            extraction->paths[*earlier - 1] = NULL;
            diag_warning("%s: overwrites an earlier member of that name; N chooses one", member_label(member));
        }
        *earlier = (uint32_t)i + 1;
    }
}

static bool has_folders(Members members) {
    FOR_EACH (member, members)
        if (strchr((*member)->name, '/'))
            return true;
    return false;
}

// Different names with folders can meet at one file, as "x", "./x" and "x/y" do. Their order must then decide.
static void write_files(Extraction *extraction) {
    if (has_folders(extraction->members)) {
        for (size_t i = 0; i < extraction->members.count; i++)
            extract_task(extraction, i);
        return;
    }
    share_work_on(extraction->members);
    parallel_for(extraction->members.count, extract_task, extraction);
}

void extract_members(const Options *options, Members members) {
    const char *folder = options->output_folder ? options->output_folder : ".";
    Extraction extraction = {options, open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC), members,
                             NEW_ARRAY(const char *, members.count)};
    if (extraction.folder < 0)
        diag_fatal("cannot extract into %s: %s", folder, system_error());
    choose_paths(&extraction);
    write_files(&extraction);
    diag_checkpoint();
    close(extraction.folder);
}
