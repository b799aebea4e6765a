#include "report/report_paths.h"

#include "archive_reader.h"
#include "diag.h"
#include "elf_reader.h"
#include "input_file.h"
#include "report/files_read.h"

// Whether a new file under one path replaces what the other names. The file itself need not exist yet.
static bool is_same_entry(const char *path, const char *other) {
    struct stat a, b;
    return text_equal(base_name(path), base_name(other)) && (stat(path, &a) != 0 || S_ISREG(a.st_mode)) &&
           stat(arena_format("%.*s.", (int)(base_name(path) - path), path), &a) == 0 &&
           stat(arena_format("%.*s.", (int)(base_name(other) - other), other), &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

// This finds an input that the link knows by another name, without a system call for each input.
static bool holds_code(const char *path) {
    struct stat status;
    InputFile file;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !input_file_open(path, &file) &&
           (elf_has_magic(file.bytes) || archive_has_magic(file.bytes));
}

// The interface file that is checked may be written too.
static void check_path(const Link *link, const char *path) {
    const ReportOptions *options = &link->options->report;
    if (is_same_entry(path, link->options->output))
        diag_fatal("%s is named both as the output and as a report", path);
    TextList inputs = list_files_read(link);
    FOR_EACH (file, link->options->inputs.response_files)
        PUSH(inputs, *file);
    FOR_EACH (input, inputs)
        if (is_same_entry(path, *input) && !(path == options->interface && *input == options->checked_interface))
            diag_fatal("%s is named both as an input and as a report", path);
    if (holds_code(path))
        diag_fatal("a report would overwrite %s, which is an ELF file or an archive", path);
}

static bool names_file(const char *path) {
    return path && !text_equal(path, "-");
}

void check_report_paths(const Link *link) {
    const ReportOptions *options = &link->options->report;
    const char *const paths[] = {options->interface, options->map, options->dependency_file};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!names_file(paths[i]))
            continue;
        check_path(link, paths[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (names_file(paths[earlier]) && is_same_entry(paths[i], paths[earlier]) &&
                !starts_with(paths[i], "/dev/"))
                diag_fatal("%s is named for two reports", paths[i]);
    }
}
