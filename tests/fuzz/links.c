// Whole links, and --inspect. One byte chooses the kind of output and seven choose options. The files follow, with a
// mark before each; they are called "a", "b" and so on. If the first byte is large, the last file is left for the
// linker to find. seeds.py reads the table of options.
#include "sandbox.h"

#include <stdio.h>
#include <unistd.h>

#define FILE_MARK "\n<file>\n"

enum { CHOICE_BYTES = 8, MOST_FILES = 8 };

static const char *const kinds[] = {
    "-shared",
    "-shared",
    "-pie --warn-unresolved-symbols",
    "--warn-unresolved-symbols",
    "-pie --no-dynamic-linker --noinhibit-exec",
    "-z undefs",
    "-pie",
    "-r",
};

static const char *const options[] = {
    "--gc-sections",
    "--gc-sections --print-gc-sections -z start-stop-gc",
    "--icf=all",
    "--icf=safe --print-icf-sections",
    "--eh-frame-hdr",
    "--eh-frame-hdr --build-id",
    "--emit-relocs",
    "--compress-debug-sections=zlib",
    "--compress-debug-sections=zstd",
    "--sort-section=name",
    "--sort-section=alignment --sort-common",
    "--symbol-ordering-file order",
    "--version-script exports.map",
    "--default-symver -soname x",
    "--dynamic-list-data",
    "-E",
    "-Bsymbolic",
    "-z now",
    "-z norelro",
    "-z notext",
    "-z muldefs",
    "-z pack-relative-relocs",
    "-z nocopyreloc",
    "-z separate-code",
    "-z keep-text-section-prefix",
    "-z ibtplt -z cet-report=warning",
    "-N",
    "--no-relax",
    "-s",
    "-S -x",
    "--wrap function",
    "--defsym alias=function+1",
    "-u wanted -e function",
    "--section-start .data=0x900000",
    "--as-needed",
    "--whole-archive",
    "--copy-dt-needed-entries",
    "--exclude-libs ALL",
    "--allow-shlib-undefined",
    "--no-allow-shlib-undefined",
    "--noinhibit-exec",
    "--warn-common -t -y function",
    "-M --cref",
    "--dependency-file depends",
    "--interface interface",
    "--start-lib",
    "--section-start .plt=0x20000000",
    "-L. -l:c",
    "--section-start .far=0x20000000",
    "--fix-cortex-a53-843419 --fix-cortex-a53-835769",
    "-z force-bti -z pac-plt",
    "--why function --why b",
    "--check-interface promised",
    "-b binary",
    "--inspect",
    "--inspect --json",
    "--inspect --show-sections --show-exports --show-imports --show-libraries",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < CHOICE_BYTES)
        return 0;
    char command[1024];
    char *end = stpcpy(stpcpy(command, "ld -o output -rpath-link . "), kinds[data[0] % COUNT_OF(kinds)]);
    for (size_t i = 1; i < CHOICE_BYTES; i++)
        if (data[i] % 128 < COUNT_OF(options))
            end = stpcpy(stpcpy(end, " "), options[data[i] % 128]);

    const size_t mark_size = strlen(FILE_MARK);
    const uint8_t *mark = memmem(data, size, FILE_MARK, mark_size);
    for (char name[] = "a"; name[0] < 'a' + MOST_FILES; name[0]++) {
        if (!mark) {
            unlink(name);
            continue;
        }
        const uint8_t *file = mark + mark_size;
        mark = memmem(file, (size_t)(data + size - file), FILE_MARK, mark_size);
        sandbox_put_file(name, (Bytes){file, (size_t)((mark ? mark : data + size) - file)});
        if (mark || data[0] < 128)
            end = stpcpy(stpcpy(end, " "), name);
    }
    sandbox_run(command);
    return 0;
}
