#include "link.h"
#include "process.h"
#include "report/inspect/inspect.h"
#include "run.h"

int main(int argc, char **argv) {
    run_command_if_asked(argc, argv);
    process_start("solink");
    Options *options = options_parse((const char *const *)argv, (size_t)argc);
    if (options->inspect.is_wanted)
        inspect_files(options);
    else
        link_run(options);
    process_finish(!options->no_fork);
}
