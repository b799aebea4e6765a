#include "link.h"
#include "process.h"

int main(int argc, char **argv) {
    process_start("solink");
    Options *options = options_parse((const char *const *)argv, (size_t)argc);
    link_run(options);
    process_finish(!options->no_fork);
}
