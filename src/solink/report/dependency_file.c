#include "report/dependency_file.h"

#include "diag.h"
#include "resolve/resolution.h"

typedef struct {
    TextList paths;
    TextMap seen;
} Prerequisites;

// A backslash is literal unless a blank follows it, where each must be doubled.
static const char *escape(const char *path) {
    if (strpbrk(path, "\r\n"))
        diag_error("--dependency-file cannot name a file with a line break in its path: %s", path);
    char *escaped = NEW_ARRAY(char, 2 * strlen(path) + 1), *end = escaped;
    for (const char *at = path; *at; at++) {
        char after_backslashes = at[strspn(at, "\\")];
        if (*at == '$')
            *end++ = '$';
        else if (*at == '#' || *at == ':' || after_backslashes == ' ' || after_backslashes == '\t')
            *end++ = '\\';
        *end++ = *at;
    }
    return escaped;
}

static void add(Prerequisites *list, const char *path) {
    if ((*text_map_entry(&list->seen, str_of(path)))++ == 0)
        PUSH(list->paths, escape(path));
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

void write_dependency_file(const Link *link, FILE *out) {
    TextList paths = list_prerequisites(link);
    fprintf(out, "%s:", escape(link->options->output));
    FOR_EACH (path, paths)
        fprintf(out, " \\\n  %s", *path);
    fputc('\n', out);
    // With a rule of its own, a file that has since been deleted does not stop Make.
    FOR_EACH (path, paths)
        fprintf(out, "\n%s:\n", *path);
}
