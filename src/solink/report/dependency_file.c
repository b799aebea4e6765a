#include "report/dependency_file.h"

#include "diag.h"
#include "report/make_syntax.h"
#include "resolve/resolution.h"

#include <stdlib.h>

typedef struct {
    TextList paths;
    TextMap seen;
} Prerequisites;

static const char *checked(const char *path) {
    if (strpbrk(path, "\r\n"))
        diag_error("--dependency-file cannot name a file with a line break in its path: %s", path);
    return path;
}

// Make would take a leading tilde for a home folder, even after "./".
static void add(Prerequisites *list, const char *path) {
    char *absolute = *path == '~' ? realpath(path, NULL) : NULL;
    if ((*text_map_entry(&list->seen, str_of(path)))++ == 0)
        PUSH(list->paths, checked(absolute ? arena_text(str_of(absolute)) : path));
    free(absolute);
}

static void add_thin_members(Prerequisites *list, const Resolution *resolution) {
    FOR_EACH (object, resolution->objects)
        if (object->unit->thin_path)
            add(list, object->unit->thin_path);
}

// Response files are left out: Ninja deletes them after the link, which would then never be up to date.
static TextList list_prerequisites(const Link *link) {
    Prerequisites list = {0};
    FOR_EACH (path, link->inputs->paths)
        add(&list, *path);
    FOR_EACH (path, link->options->inputs.read_files)
        add(&list, *path);
    if (link->options->report.checked_interface)
        add(&list, link->options->report.checked_interface);
    if (link->resolution_before_lto)
        add_thin_members(&list, link->resolution_before_lto);
    add_thin_members(&list, link->resolution);
    return list.paths;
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
