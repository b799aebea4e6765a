#include "report/dependency_file.h"

#include "diag.h"
#include "report/files_read.h"
#include "report/make_syntax.h"
#include "text_map.h"

#include <limits.h>
#include <stdlib.h>

static const char *checked(const char *path) {
    if (strpbrk(path, "\r\n") || ends_with(path, "\\"))
        diag_error("--dependency-file cannot name a file whose path holds a line break or ends in a backslash: %s",
                   path);
    return path;
}

// Make would take a leading tilde for a home folder, even after "./".
static const char *without_tilde(const char *path) {
    char absolute[PATH_MAX];
    return *path == '~' && realpath(path, absolute) ? arena_text(str_of(absolute)) : path;
}

static TextList list_prerequisites(const Link *link) {
    TextList files = list_files_read(link), paths = {0};
    TextMap seen = {0};
    FOR_EACH (path, files)
        if ((*text_map_entry(&seen, str_of(*path)))++ == 0)
            PUSH(paths, checked(without_tilde(*path)));
    return paths;
}

// With a rule of its own, a file that has since been deleted does not stop Make. Ninja refuses such a rule unless the
// file is spelled as before.
static void write_empty_rule(const char *path, FILE *out) {
    const char *target = make_word(path, AS_TARGET);
    if (text_equal(target, make_word(path, AS_PREREQUISITE)))
        fprintf(out, "\n%s:\n", target);
}

void write_dependency_file(const Link *link, FILE *out) {
    TextList paths = list_prerequisites(link);
    fprintf(out, "%s:", make_word(checked(link->options->output), AS_TARGET));
    FOR_EACH (path, paths) {
        const char *word = make_word(*path, AS_PREREQUISITE);
        fprintf(out, " \\\n  %s%s", path == paths.items ? make_opening(word) : "", word);
    }
    fputc('\n', out);
    FOR_EACH (path, paths)
        write_empty_rule(*path, out);
}
