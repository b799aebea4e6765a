// Every kind of text that solink reads. The first byte chooses the reader. Scripts and lists take part in a link, so
// that what was read is used too; options, which name files to write and plugins to load, are only read.
#include "jobserver.h"
#include "options/options.h"
#include "sandbox.h"
#include "text_file.h"

#include <stdlib.h>

static void read_options(const char *response_file) {
    options_parse((const char *const[]){"ld", response_file}, 2);
}

static void read_make_flags(const char *path) {
    static char variable[1 << 16] = "MAKEFLAGS=";
    const char *text;
    if (text_file_read(path, &text) || strlen(text) >= sizeof variable - strlen("MAKEFLAGS="))
        return;
    strcpy(variable + strlen("MAKEFLAGS="), text);
    putenv(variable);
    jobserver_find();
    unsetenv("MAKEFLAGS");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        void (*reader)(const char *); // NULL for the whole linker
        const char *file, *argument;
    } choices[] = {
        {NULL, "input", "ld -o output -shared object.o input"},
        {NULL, "input", "ld -o output -z undefs object.o -T input"},
        {NULL, "input", "ld -o output -shared object.o -L. -l:input"},
        {NULL, "input", "ld -o output -shared object.o --version-script input --no-undefined-version"},
        {NULL, "input", "ld -o output -shared object.o --dynamic-list input"},
        {NULL, "input", "ld -o output -shared object.o --symbol-ordering-file input --retain-symbols-file input"},
        {NULL, "input", "ld -o output -shared object.o -soname x --check-interface input"},
        {NULL, "input", "ld -o output -shared object.o --version-script exports.map --check-interface input"},
        {NULL, "etc/ld.so.conf", "ld -o output --sysroot=. -z undefs object.o needy.so"},
        {NULL, "etc/ld.so.cache", "ld --inspect --sysroot=. needy.so"},
        {read_options, "input", "@input"},
        {read_make_flags, "input", "input"},
    };
    if (size == 0)
        return 0;
    size_t choice = data[0] % COUNT_OF(choices);
    sandbox_put_file(choices[choice].file, (Bytes){data + 1, size - 1});
    if (choices[choice].reader)
        sandbox_call(choices[choice].reader, choices[choice].argument);
    else
        sandbox_run(choices[choice].argument);
    return 0;
}
