// xar, which is also ranlib.
#include "diag.h"
#include "extract.h"
#include "finder.h"
#include "library.h"
#include "list.h"
#include "mri.h"
#include "process.h"
#include "report.h"
#include "update.h"

#include <errno.h>

static void read_archive(const Options *options) {
    Library library = library_read(options->archive);
    if (options->operation == OPERATION_EXTRACT && library.archive.is_thin)
        diag_fatal("%s: a thin archive holds nothing to extract", library.path);
    Members members = select_members(options, library.archive.is_thin, library.members, options->files);
    if (options->operation == OPERATION_LIST)
        list_members(stdout, options, members);
    else if (options->operation == OPERATION_PRINT)
        print_members(options, members);
    else if (options->operation == OPERATION_EXTRACT)
        extract_members(options, members);
    else
        report_symbols(options, members);
    if (options->operation == OPERATION_LIST && options->index == INDEX_ALWAYS)
        index_archives(options);
}

static void run(const Options *options) {
    switch (options->operation) {
    case OPERATION_SCRIPT:
        run_mri_script(options);
        break;
    case OPERATION_INDEX:
        index_archives(options);
        break;
    case OPERATION_DELETE:
    case OPERATION_MOVE:
    case OPERATION_APPEND:
    case OPERATION_REPLACE:
        update_archive(options);
        break;
    default:
        read_archive(options);
    }
}

int main(int count, char **arguments) {
    process_start(program_invocation_short_name);
    Options options = parse_options(count, arguments);
    run(&options);
    process_finish(!options.never_forks);
}
