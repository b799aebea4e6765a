#include "report/missing_library.h"

#include "diag.h"
#include "input_file.h"
#include "report/library_folders.h"
#include "report/names.h"

#include <ctype.h>
#include <unistd.h>

// How a file relates to the library that was asked for, from the least convincing to the most.
typedef enum { MATCH_NONE, MATCH_SPELLING, MATCH_AFFIX, MATCH_RUNTIME_ONLY, MATCH_SHARED_ONLY, MATCH_EXACT } Match;

// NAME of libNAME.so and libNAME.a; empty for any other file.
static Str stem_of(const char *file) {
    size_t suffix = ends_with(file, ".so") ? 3 : ends_with(file, ".a") ? 2 : 0;
    return suffix && starts_with(file, "lib") ? (Str){file + 3, strlen(file) - 3 - suffix} : (Str){"", 0};
}

// -lfoo for libfoo-2.so, and -llibfoo or -lfoo.a for libfoo.a.
static bool differs_by_affix(const char *name, const char *file) {
    Str stem = stem_of(file);
    size_t size = strlen(name);
    if (stem.size > size && starts_with(stem.data, name))
        return isdigit((uint8_t)stem.data[size + (stem.data[size] == '-')]);
    return text_equal(name, file) || text_equal(name, stem.data) || str_equal(str_of(name), (Str){file, stem.size + 3});
}

static Match match_of(const InputSpec *spec, const char *file) {
    const char *name = spec->name;
    if (name[0] == ':')
        return text_equal(name + 1, file) ? MATCH_EXACT : MATCH_NONE;
    Str stem = stem_of(file);
    if (str_equal(stem, str_of(name)))
        return spec->flags.static_only && ends_with(file, ".so") ? MATCH_SHARED_ONLY : MATCH_EXACT;
    if (starts_with(file, "lib") && starts_with(file + 3, name) && starts_with(file + 3 + strlen(name), ".so."))
        return spec->flags.static_only ? MATCH_SHARED_ONLY : MATCH_RUNTIME_ONLY;
    if (stem.size == 0)
        return MATCH_NONE;
    return differs_by_affix(name, file)           ? MATCH_AFFIX
           : is_near_spelling(stem, str_of(name)) ? MATCH_SPELLING
                                                  : MATCH_NONE;
}

static const char *explain(Match match, const InputSpec *spec, const char *path) {
    Error error;
    switch (match) {
    case MATCH_EXACT:
        error = input_file_open(path, &(InputFile){0});
        return error ? arena_format("\n  %s cannot be opened: %s", path, error)
                     : arena_format("\n  %s is for another machine", path);
    case MATCH_SHARED_ONLY:
        return arena_format("\n  %s exists, but a static link needs lib%s.a" DIAG_FIX
                            "install the static library, or link this one dynamically",
                            path, spec->name);
    case MATCH_RUNTIME_ONLY:
        return arena_format("\n  %s exists, but not lib%s.so" DIAG_FIX
                            "install the library's development package, or use -l:%s",
                            path, spec->name, base_name(path));
    default:
        return arena_format("\n  did you mean -l%.*s? %s exists", STR_ARGS(stem_of(base_name(path))), path);
    }
}

static const char *find_hint(const LibraryFolders *folders, const InputSpec *spec) {
    Match best = MATCH_NONE;
    const char *hint = "";
    FOR_EACH (folder, *folders) {
        FOR_EACH (file, folder->names) {
            Match match = match_of(spec, *file);
            if (match > best) {
                best = match;
                hint = explain(match, spec, arena_format("%s/%s", folder->path, *file));
            }
        }
    }
    LibraryFolders here = list_library_folders(&(TextList){(const char *[]){"."}, 1});
    FOR_EACH (folder, here)
        FOR_EACH (file, folder->names)
            if (best < MATCH_EXACT && match_of(spec, *file) == MATCH_EXACT)
                return arena_format("\n  %s is in the current folder" DIAG_FIX "add -L.", *file);
    return hint;
}

void report_missing_library(const Options *options, const TextList *paths, const InputSpec *spec, const char *origin) {
    LibraryFolders folders = list_library_folders(paths);
    TextList lines = {0};
    PUSH(lines, arena_format("cannot find -l%s%s", spec->name, origin));
    FOR_EACH (folder, folders)
        PUSH(lines, arena_format("looked in %s", folder->path));
    FOR_EACH (given, options->inputs.search_paths)
        if (access(sysroot_expand(&options->inputs, *given), F_OK) != 0)
            PUSH(lines, arena_format("-L%s does not exist", *given));
    diag_error("%s%s", arena_join(lines.items, lines.count, "\n  "), find_hint(&folders, spec));
}
