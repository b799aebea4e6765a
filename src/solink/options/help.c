#include "options/help.h"

#include "options/option_reader.h"

#include <stdio.h>

enum { SPELLINGS_WIDTH = 36 };

// The spellings in a row of ignored options are different options, so each has its own line.
static void print_row(const OptionRow *row, const char *prefix) {
    const char *spellings = "";
    for (Spelling spelling = {.row = row}; spelling_next(&spelling);) {
        spellings = arena_format("%s%s%s%.*s", spellings, *spellings ? ", " : "", prefix, STR_ARGS(spelling.text));
        if (row->action.kind == ACTION_IGNORE || spelling.text.data[spelling.text.size] == '\0') {
            printf("  %-*s  %s\n", SPELLINGS_WIDTH, spellings, row->help);
            spellings = "";
        }
    }
}

static void print_table(OptionTable table, const char *prefix) {
    FOR_EACH (row, table) {
        if (row->action.kind == ACTION_HEADING)
            printf("\n%s:\n", row->help);
        else if (row->action.kind != ACTION_REFUSE)
            print_row(row, prefix);
    }
}

void print_help(void) {
    puts("Usage: solink [OPTION | FILE | @FILE]...\n"
         "   or: solink --run COMMAND...\n"
         "Links ELF objects, archives and shared libraries. @FILE stands for the words in FILE.\n"
         "A long option takes one dash or two (two if it starts with l or o), and its argument after = or a space.");
    print_table(option_table(), "");
    print_table(keyword_table(), "-z ");
    // Without the first of these lines, libtool builds no shared libraries.
    puts("\nsolink: supported targets: elf64-x86-64 elf64-littleaarch64 elf64-littleriscv\n"
         "solink: supported emulations: elf_x86_64 aarch64linux elf64lriscv");
}

// Meson and libtool look for "GNU", and CMake for a GNU ld that is new enough for --dependency-file. Without the "v",
// libtool would take our own version for that of a very old GNU ld.
void print_version(VersionStyle style) {
    puts("solink v" PROJECT_VERSION " (compatible with GNU ld (GNU Binutils) 2.42)");
    if (style == VERSION_WITH_EMULATIONS)
        puts("  Supported emulations:\n   elf_x86_64\n   aarch64linux\n   elf64lriscv");
    fflush(stdout);
}
