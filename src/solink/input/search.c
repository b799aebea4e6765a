#include "input/search.h"

#include "archive_reader.h"
#include "diag.h"
#include "response_file.h"
#include "text_file.h"
#include "text_map.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char *sysroot_of(const Options *options) {
    const char *sysroot = options->inputs.sysroot;
    return sysroot && !text_equal(sysroot, "/") ? sysroot : "";
}

const char *in_sysroot(const Options *options, const char *path) {
    return path[0] == '/' && *sysroot_of(options) ? arena_format("%s%s", sysroot_of(options), path) : path;
}

const char *folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_text((Str){path, (size_t)(slash - path)}) : ".";
}

static void add_system_folders(const Options *options, const Target *target, TextList *folders) {
    static const char roots[][12] = {"/usr/local", "", "/usr"};
    const char *sysroot = sysroot_of(options);
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        PUSH(*folders, arena_format("%s%s/lib/%s", sysroot, roots[i], target->triplet));
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        PUSH(*folders, arena_format("%s%s/lib64", sysroot, roots[i]));
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        PUSH(*folders, arena_format("%s%s/lib", sysroot, roots[i]));
    PUSH(*folders, arena_format("%s/usr/%s/lib", sysroot, target->triplet));
}

TextList search_folders(const Options *options, const Target *target) {
    TextList folders = {0};
    FOR_EACH (folder, options->inputs.search_paths)
        PUSH(folders, sysroot_expand(&options->inputs, *folder));
    if (!options->inputs.no_default_paths)
        add_system_folders(options, target, &folders);
    return folders;
}

static bool is_script_for_another_machine(Bytes bytes, const Target *target) {
    const char *text, *command = text_from_bytes(bytes, &text) ? NULL : strstr(text, "OUTPUT_FORMAT");
    const char *format = command ? command + strlen("OUTPUT_FORMAT") : "";
    format += strspn(format, "(\" \t\r\n");
    return starts_with(format, "elf") && !starts_with(format, target->format);
}

Bytes first_object(const char *path, Bytes bytes) {
    Archive archive;
    ArchiveMember first;
    InputFile member;
    if (!archive_has_magic(bytes) || archive_open(bytes, &archive) || archive.first_member >= bytes.size ||
        archive_member_at(&archive, archive.first_member, &first))
        return bytes;
    if (!archive.is_thin)
        return first.contents;
    return path && !input_file_open(archive_thin_member_path(path, first.name), &member)
               ? first_object(NULL, member.bytes)
               : bytes;
}

bool is_for_another_machine(Bytes bytes, const Target *target) {
    if (!archive_has_magic(bytes) && !elf_has_magic(bytes))
        return is_script_for_another_machine(bytes, target);
    bytes = first_object(NULL, bytes);
    ElfFile elf;
    return elf_has_magic(bytes) && !elf_open(bytes, &elf) && check_machine(&elf, target);
}

// After any other failure, going on would link with another file than was meant.
static bool is_absence(int error) {
    return error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP || error == ENAMETOOLONG;
}

static bool open_in(const char *folder, const char *name, const Target *target, InputFile *file) {
    char path[PATH_MAX];
    if (strlen(folder) + strlen(name) + 2 > sizeof path)
        return false;
    strcpy(stpcpy(stpcpy(path, folder), "/"), name);
    struct stat status;
    if (stat(path, &status) != 0 ? is_absence(errno) : S_ISDIR(status.st_mode))
        return false;
    Error error = input_file_open(arena_text(str_of(path)), file);
    if (error && !is_absence(errno))
        diag_fatal("cannot open %s: %s", path, error);
    if (error)
        return false;
    return !target || !is_for_another_machine(file->bytes, target);
}

static bool open_in_any(const TextList *folders, const char *name, const Target *target, InputFile *file) {
    FOR_EACH (folder, *folders)
        if (open_in(*folder, name, target, file))
            return true;
    return false;
}

bool search_library(const TextList *folders, const Target *target, const InputSpec *spec, InputFile *file) {
    if (spec->name[0] == ':')
        return open_in_any(folders, spec->name + 1, target, file);
    const char *shared = arena_format("lib%s.so", spec->name), *archive = arena_format("lib%s.a", spec->name);
    FOR_EACH (folder, *folders)
        if ((!spec->flags.static_only && open_in(*folder, shared, target, file)) ||
            open_in(*folder, archive, target, file))
            return true;
    return false;
}

static bool is_inside_sysroot(const Options *options, const char *path) {
    char root[PATH_MAX], real[PATH_MAX];
    return *sysroot_of(options) && realpath(sysroot_of(options), root) && realpath(path, real) &&
           starts_with(real, root) && real[strlen(root)] == '/';
}

Error search_named_file(const Options *options, const TextList *folders, const InputSpec *spec, InputFile *file) {
    const char *path = sysroot_expand(&options->inputs, spec->name);
    if (path != spec->name)
        return input_file_open(path, file);
    if (path[0] == '/')
        return input_file_open(
            spec->script && is_inside_sysroot(options, spec->script) ? in_sysroot(options, path) : path, file);
    if (spec->script && open_in(folder_of(spec->script), path, NULL, file))
        return NULL;
    Error error = input_file_open(path, file);
    return error && errno == ENOENT && open_in_any(folders, path, NULL, file) ? NULL : error;
}

// Appends the folders of a colon-separated list, in which $ORIGIN is the folder of `origin`.
static void add_run_path(const Options *options, const char *list, const char *origin, TextList *folders) {
    for (const char *end; list && *list; list = *end ? end + 1 : end) {
        end = strchrnul(list, ':');
        const char *folder = arena_text((Str){list, (size_t)(end - list)});
        size_t token = starts_with(folder, "$ORIGIN") ? 7 : starts_with(folder, "${ORIGIN}") ? 9 : 0;
        if (token)
            PUSH(*folders, arena_format("%s%s", folder_of(origin), folder + token));
        else if (*folder)
            PUSH(*folders, in_sysroot(options, folder));
    }
}

// The folders of /etc/ld.so.conf: one on each line, or "include PATTERN". Each file is read once.
static void add_loader_folders(const Options *options, const char *path, TextMap *seen, TextList *folders) {
    char real[PATH_MAX];
    const char *text;
    if (!realpath(path, real) || (*text_map_entry(seen, str_of(arena_text(str_of(real)))))++ != 0 ||
        text_file_read(path, &text))
        return;
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        TextList words = {0};
        split_words(arena_text((Str){line, strcspn(line, "#\n")}), &words);
        glob_t found;
        if (words.count == 2 && text_equal(words.items[0], "include")) {
            const char *pattern = words.items[1][0] == '/' ? in_sysroot(options, words.items[1])
                                                           : arena_format("%s/%s", folder_of(path), words.items[1]);
            if (glob(pattern, 0, NULL, &found) != 0)
                continue;
            for (size_t i = 0; i < found.gl_pathc; i++)
                add_loader_folders(options, found.gl_pathv[i], seen, folders);
            globfree(&found);
        } else if (words.count == 1) {
            PUSH(*folders, in_sysroot(options, words.items[0]));
        }
    }
}

bool search_dependency(const Options *options, const Target *target, const Unit *user, const char *name,
                       InputFile *file) {
    if (strchr(name, '/'))
        return !input_file_open(name, file);
    TextList folders = {0};
    FOR_EACH (folder, options->inputs.rpath_links)
        PUSH(folders,
             starts_with(*folder, "$ORIGIN") ? arena_format("%s%s", folder_of(user->path), *folder + 7) : *folder);
    add_run_path(options, options->dynamic.run_path, user->path, &folders);
    if (target == target_native())
        add_run_path(options, getenv("LD_LIBRARY_PATH"), user->path, &folders);
    add_run_path(options, user->library.run_path, user->path, &folders);
    if (open_in_any(&folders, name, target, file))
        return true;

    TextList system = {0};
    add_loader_folders(options, in_sysroot(options, "/etc/ld.so.conf"), &(TextMap){0}, &system);
    add_system_folders(options, target, &system);
    TextList given = search_folders(options, target);
    return open_in_any(&system, name, target, file) || open_in_any(&given, name, target, file);
}
