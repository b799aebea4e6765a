#include "mri.h"

#include "diag.h"
#include "extract.h"
#include "finder.h"
#include "list.h"
#include "mri_parser.h"
#include "output_file.h"
#include "rewrite/seal.h"
#include "text_file.h"
#include "write/save.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Options options;
    const MriCommand *command;
    const char *path; // of the current archive, or NULL
    bool is_opened;   // rather than created; `library` is then locked
    bool is_thin;
    Library library;
    Members reversed; // the members, last first, because new ones go to the front
} Session;

static _Noreturn void fail(const Session *session, const char *cause) {
    diag_fatal("script line %u: %s", session->command->line, cause);
}

static Members reverse(Members members) {
    Members result = {0};
    for (size_t i = members.count; i-- > 0;)
        PUSH(result, members.items[i]);
    return result;
}

static void close_archive(Session *session) {
    if (session->is_opened)
        library_unlock(&session->library);
    *session = (Session){.options = session->options, .command = session->command};
}

static void open_archive(Session *session, const char *path) {
    close_archive(session);
    session->library = library_lock(path);
    if (!session->library.exists)
        fail(session, arena_format("cannot open %s: there is no such archive", path));
    library_read_members(&session->library);
    session->path = path;
    session->is_opened = true;
    session->is_thin = session->library.archive.is_thin;
    session->reversed = reverse(session->library.members);
}

static void save_archive(Session *session) {
    for (bool is_saved = false; !is_saved;) {
        Library library = session->is_opened ? session->library : library_lock(session->path);
        is_saved = save_library(&session->options, &library, session->is_thin, reverse(session->reversed));
        library_unlock(&library);
    }
    session->is_opened = false;
    close_archive(session);
}

static Members select_all(const Session *session, bool is_thin, Members members) {
    Members selected = select_members(&session->options, is_thin, members, session->command->names);
    if (selected.count < session->command->names.count)
        fail(session, "a member is missing");
    return selected;
}

// As in GNU ar, a whole archive ends up reversed, but a list of names keeps its order.
static void add(Session *session, Members members) {
    FOR_EACH (next, members) {
        Member *member = *next;
        member->link = NULL;
        if (!session->is_thin && member->offset == 0)
            member->name = stored_name(&session->options, member->name);
        PUSH(session->reversed, member);
    }
}

static void add_library(Session *session) {
    Library library = library_read(session->command->archive);
    Members members = select_all(session, library.archive.is_thin, library.members);
    load_members(members);
    members = flatten_archives(members);
    add(session, session->command->names.count != 0 ? reverse(members) : members);
}

// llvm-ar takes the rest of the line as one name, so that it can hold blanks.
static TextList file_names(const MriCommand *command) {
    TextList whole = {0};
    if (command->names.count < 2 || text_equal(command->rest, command->names.items[0]) ||
        access(command->rest, F_OK) != 0)
        return command->names;
    PUSH(whole, command->rest);
    return whole;
}

static Members load_named_files(const Session *session) {
    Members files = load_files(&session->options, file_names(session->command));
    check_seal_is_kept(&session->library, files);
    if (!session->is_thin)
        return files;
    FOR_EACH (file, files)
        (*file)->name = (*file)->path;
    return flatten_archives(files);
}

// Every member of each name goes.
static void delete_named(Session *session) {
    Finder *finder = finder_create(&session->options, session->is_thin, session->reversed);
    FOR_EACH (name, session->command->names) {
        if (finder_find(finder, *name, 1) == NOT_FOUND)
            fail(session, arena_format("no entry %s in archive", *name));
        for (size_t index; (index = finder_find(finder, *name, 1)) != NOT_FOUND; finder_take(finder, index))
            session->reversed.items[index] = NULL;
    }
    Members kept = {0};
    FOR_EACH (member, session->reversed)
        if (*member)
            PUSH(kept, *member);
    session->reversed = kept;
}

static void replace_named(Session *session) {
    Members members = reverse(session->reversed), files = reverse(load_named_files(session));
    Finder *finder = finder_create(&session->options, session->is_thin, members);
    FOR_EACH (file, files) {
        size_t index = finder_find(finder, (*file)->name, 1);
        if (index != NOT_FOUND) {
            members.items[index] = *file;
        } else {
            diag_warning("no entry %s in archive; appending it", (*file)->name);
            PUSH(members, *file);
        }
    }
    session->reversed = reverse(members);
}

static void list_current(const Session *session) {
    Options options = session->options;
    options.is_verbose = true;
    printf("Current open archive is %s\n", session->path);
    list_members(stdout, &options, reverse(session->reversed));
}

static void list_directory(const Session *session) {
    const MriCommand *command = session->command;
    Library library = library_read(command->archive);
    Members members = select_all(session, library.archive.is_thin, library.members);
    if (!command->output) {
        list_members(stdout, &session->options, members);
        return;
    }
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        fail(session, system_error());
    list_members(stream, &session->options, members);
    OutputRequest request = {.folder = AT_FDCWD, .path = command->output, .mode = 0666};
    Error error = fclose(stream) != 0 ? system_error() : output_file_write(&request, (Bytes){(uint8_t *)text, size});
    if (error)
        fail(session, arena_format("cannot write %s: %s", command->output, error));
    free(text);
}

static void extract_named(const Session *session) {
    if (session->is_thin)
        fail(session, "a thin archive holds nothing to extract");
    if (session->command->names.count != 0)
        extract_members(&session->options, select_all(session, false, reverse(session->reversed)));
}

static void run_on_current_archive(Session *session) {
    if (!session->path)
        fail(session, "no archive is open; start with CREATE or OPEN");
    switch (session->command->verb) {
    case MRI_ADDLIB:
        add_library(session);
        break;
    case MRI_ADDMOD:
        add(session, reverse(load_named_files(session)));
        break;
    case MRI_CLEAR:
        session->reversed.count = 0;
        break;
    case MRI_DELETE:
        delete_named(session);
        break;
    case MRI_EXTRACT:
        extract_named(session);
        break;
    case MRI_LIST:
        list_current(session);
        break;
    case MRI_REPLACE:
        replace_named(session);
        break;
    default:
        save_archive(session);
    }
}

static void run_command(Session *session) {
    const MriCommand *command = session->command;
    switch (command->verb) {
    case MRI_CREATE:
    case MRI_CREATETHIN:
        close_archive(session);
        session->path = command->archive;
        session->is_thin = command->verb == MRI_CREATETHIN;
        break;
    case MRI_OPEN:
        open_archive(session, command->archive);
        break;
    case MRI_DIRECTORY:
        list_directory(session);
        break;
    case MRI_VERBOSE:
        session->options.is_verbose = !session->options.is_verbose;
        break;
    default:
        run_on_current_archive(session);
    }
}

static Error read_script(MriScript *script) {
    // Even a regular file is read as a stream, from wherever the caller left it.
    InputFile file;
    const char *text;
    Error error = input_file_load("standard input", STDIN_FILENO, &(struct stat){.st_mode = S_IFIFO}, &file);
    if (!error)
        error = text_from_bytes(file.bytes, &text);
    return error ? arena_format("on standard input: %s", error) : mri_parse(text, script);
}

void run_mri_script(const Options *options) {
    MriScript script = {0};
    Error error = read_script(&script);
    if (error)
        diag_fatal("script %s", error);
    Session session = {.options = *options};
    FOR_EACH (command, script) {
        session.command = command;
        run_command(&session);
    }
    if (session.path && !session.is_opened)
        diag_warning("the script ends without SAVE, so %s is not written", session.path);
    close_archive(&session);
}
