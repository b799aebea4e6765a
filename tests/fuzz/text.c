// Every kind of text. The first byte chooses the reader. Scripts and lists take part in a link, so that what was read
// is used too; options and MRI commands, which name files to write and plugins to load, are only read.
#include "mri_parser.h"
#include "options/options.h"
#include "sandbox.h"
#include "text_file.h"

static void read_options(const char *response_file) {
    options_parse((const char *const[]){"ld", response_file}, 2);
}

static void read_mri_script(const char *path) {
    const char *text;
    if (!text_file_read(path, &text))
        (void)mri_parse(text, &(MriScript){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const commands[] = {
        "ld -o output -shared object.o input",
        "ld -o output -z undefs object.o -T input",
        "ld -o output -shared object.o --version-script input --no-undefined-version",
        "ld -o output -shared object.o --dynamic-list input",
        "ld -o output -shared object.o --symbol-ordering-file input --retain-symbols-file input",
        "ld -o output -shared object.o --check-interface input",
    };
    if (size == 0)
        return 0;
    sandbox_put_file("input", (Bytes){data + 1, size - 1});
    size_t choice = data[0] % (COUNT_OF(commands) + 2);
    if (choice < COUNT_OF(commands))
        sandbox_run(commands[choice]);
    else if (choice == COUNT_OF(commands))
        sandbox_call(read_options, "@input");
    else
        sandbox_call(read_mri_script, "input");
    return 0;
}
