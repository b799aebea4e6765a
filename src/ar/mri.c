#include "mri.h"

#include "diag.h"
#include "extract.h"
#include "finder.h"
#include "list.h"
#include "mri_parser.h"
#include "output_file.h"
#include "rewrite/seal.h"
#include "text_file.h"
#include "text_map.h"
#include "write/save.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Member *member; // NULL once it is deleted
    bool goes_last; // rather than to the front
} Arrival;

// An archive that the script reads. Many lines may each take a member from it.
typedef struct {
    Library library;
    Finder *finder; // NULL until a member is named
} Source;

typedef struct {
    Options options;
    const MriCommand *command;
    const char *path; // of the current archive, or NULL
    bool is_opened;   // rather than created; `library` is then locked
    bool is_thin;
    bool is_sealed;
    Library library;
    VECTOR(Arrival) arrivals;
    Finder *finder; // it knows the first `known_count` arrivals
    size_t known_count;
    VECTOR(Source) sources;
    TextMap source_numbers; // from 1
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

static Members current_members(const Session *session) {
    Members front = {0};
    FOR_EACH (arrival, session->arrivals)
        if (arrival->member && !arrival->goes_last)
            PUSH(front, arrival->member);
    Members members = reverse(front);
    FOR_EACH (arrival, session->arrivals)
        if (arrival->member && arrival->goes_last)
            PUSH(members, arrival->member);
    return members;
}

// The first member of this name, or NULL. A script that only adds members never pays for the finder.
static Arrival *find(Session *session, const char *name) {
    if (!session->finder)
        session->finder = finder_create(&session->options, session->is_thin, (Members){0});
    while (session->known_count < session->arrivals.count)
        finder_put_first(session->finder, session->arrivals.items[session->known_count++].member);
    size_t index = finder_find(session->finder, name, 1);
    return index == NOT_FOUND ? NULL : &session->arrivals.items[index];
}

static Arrival *find_or_fail(Session *session, const char *name) {
    Arrival *arrival = find(session, name);
    if (!arrival)
        fail(session, arena_format("no entry %s in archive", name));
    return arrival;
}

static void clear(Session *session) {
    session->arrivals.count = session->known_count = 0;
    session->finder = NULL;
    session->is_sealed = false;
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
    session->is_sealed = is_sealed(&session->library);
    for (size_t i = session->library.members.count; i-- > 0;)
        PUSH(session->arrivals, (Arrival){.member = session->library.members.items[i]});
}

static void save_archive(Session *session) {
    for (bool is_saved = false; !is_saved;) {
        Library library = session->is_opened ? session->library : library_lock(session->path);
        is_saved = save_library(&session->options, &library, session->is_thin, current_members(session));
        library_unlock(&library);
    }
    session->is_opened = false;
    close_archive(session);
}

static Source *source_at(Session *session, const char *path) {
    uint32_t *number = text_map_entry(&session->source_numbers, str_of(path));
    if (*number == 0) {
        PUSH(session->sources, (Source){.library = library_read(path)});
        *number = (uint32_t)session->sources.count;
    }
    return &session->sources.items[*number - 1];
}

// The members that the command names in its archive, or else all. A repeated name means the next of that name.
static Members read_named_members(Session *session) {
    Source *source = source_at(session, session->command->archive);
    const Library *library = &source->library;
    if (session->command->names.count == 0)
        return library->members;
    if (!source->finder)
        source->finder = finder_create(&session->options, library->archive.is_thin, library->members);
    Members members = {0};
    TextMap repeats = {0};
    FOR_EACH (name, session->command->names) {
        size_t index = finder_find(source->finder, *name, ++*text_map_entry(&repeats, str_of(*name)));
        if (index == NOT_FOUND)
            fail(session, arena_format("no entry %s in %s", *name, library->path));
        PUSH(members, library->members.items[index]);
    }
    return members;
}

// Each goes to the front in its turn.
static void add(Session *session, Members members) {
    FOR_EACH (next, members) {
        Member *member = *next;
        member->link = NULL;
        if (!session->is_thin && member->offset == 0)
            member->name = stored_name(&session->options, member->name);
        PUSH(session->arrivals, (Arrival){.member = member});
    }
}

// As in GNU ar, a whole archive ends up reversed, but a list of names keeps its order.
static void add_library(Session *session) {
    Members members = copy_members(read_named_members(session));
    load_members(members);
    members = flatten_archives(members);
    if (session->is_sealed)
        refuse_unsealed_objects(&session->library, members);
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
    if (session->is_sealed)
        refuse_unsealed_objects(&session->library, files);
    if (!session->is_thin)
        return files;
    FOR_EACH (file, files)
        (*file)->name = (*file)->path;
    return flatten_archives(files);
}

// Every member of each name goes.
static void delete_named(Session *session) {
    FOR_EACH (name, session->command->names) {
        for (Arrival *arrival = find_or_fail(session, *name); arrival; arrival = find(session, *name)) {
            finder_take(session->finder, (size_t)(arrival - session->arrivals.items));
            arrival->member = NULL;
        }
    }
}

static void replace_named(Session *session) {
    Members files = reverse(load_named_files(session));
    FOR_EACH (file, files) {
        Arrival *arrival = find(session, (*file)->name);
        if (arrival) {
            arrival->member = *file;
        } else {
            diag_warning("no entry %s in archive; appending it", (*file)->name);
            PUSH(session->arrivals, (Arrival){*file, .goes_last = true});
        }
    }
}

static void list_current(const Session *session) {
    Options options = session->options;
    options.is_verbose = true;
    printf("Current open archive is %s\n", session->path);
    list_members(stdout, &options, current_members(session));
}

static void list_directory(Session *session) {
    const MriCommand *command = session->command;
    Members members = read_named_members(session);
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

static void extract_named(Session *session) {
    if (session->is_thin)
        fail(session, "a thin archive holds nothing to extract");
    Members members = {0};
    FOR_EACH (name, session->command->names)
        PUSH(members, find_or_fail(session, *name)->member);
    extract_members(&session->options, members);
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
        clear(session);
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
