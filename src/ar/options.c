#include "options.h"

#include "diag.h"
#include "parallel.h"
#include "process.h"
#include "response_file.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum {
    SET_FLAG, // `value` is the offset of a field in Options
    SET_TEXT, // likewise
    SET_OPERATION,
    SET_INDEX,
    SET_POSITION,
    SET_STAMPS,
    SET_FORMAT,
    SET_THREADS,
    SHOW_HELP,
    SHOW_VERSION,
    IGNORE,
} Action;

enum { AR = 1, RANLIB = 2, BOTH = AR | RANLIB };

typedef struct {
    unsigned programs;
    const char *letters; // each is a spelling
    const char *name;    // the long spelling, or NULL
    const char *argument;
    Action action;
    size_t value;
    const char *help;
} Option;

#define FLAG(field) NULL, SET_FLAG, offsetof(Options, field)
#define TEXT(argument, field) argument, SET_TEXT, offsetof(Options, field)
#define OPERATION(name) NULL, SET_OPERATION, OPERATION_##name

// Operations come first. Meson looks for "[D]", "[T]" and "@<" in the help.
static const Option table[] = {
    {AR, "d", NULL, OPERATION(DELETE), "delete members"},
    {AR, "m", NULL, OPERATION(MOVE), "move members to the end, or to a position"},
    {AR, "p", NULL, OPERATION(PRINT), "print the contents of members"},
    {AR, "q", NULL, OPERATION(APPEND), "append files; in the GNU format, qs and qS act as r"},
    {AR, "r", NULL, OPERATION(REPLACE), "replace members with files, and append the other files"},
    {AR, "t", NULL, OPERATION(LIST), "list members"},
    {AR, "x", NULL, OPERATION(EXTRACT), "extract members"},
    {AR, "M", NULL, OPERATION(SCRIPT), "run the MRI script on standard input"},
    {AR, "", "symbols", OPERATION(SYMBOLS), "show what the members define and need"},
    {AR, "s", NULL, NULL, SET_INDEX, INDEX_ALWAYS, "write the symbol index; alone, act as ranlib"},
    {AR, "S", NULL, NULL, SET_INDEX, INDEX_NEVER, "write no symbol index"},
    {AR, "a", NULL, NULL, SET_POSITION, POSITION_AFTER, "put members after MEMBER"},
    {AR, "bi", NULL, NULL, SET_POSITION, POSITION_BEFORE, "put members before MEMBER"},
    {AR, "c", NULL, FLAG(creates_quietly), "create the archive without saying so"},
    {BOTH, "D", NULL, NULL, SET_STAMPS, false, "store zero for dates and owners ([D] is the default)"},
    {BOTH, "U", NULL, NULL, SET_STAMPS, true, "store real dates, owners and modes"},
    {AR, "f", NULL, FLAG(truncates_names), "cut names to 15 bytes"},
    {AR, "l", "record-libdeps", TEXT("TEXT", dependencies), "record the libraries that this one needs"},
    {AR, "L", NULL, FLAG(flattens_archives), "add the members of an archive, not the archive"},
    {AR, "N", NULL, FLAG(takes_instance), "of the members of one name, take number COUNT"},
    {AR, "o", NULL, FLAG(keeps_dates), "give extracted files their stored dates"},
    {AR, "O", NULL, FLAG(shows_offsets), "list the offsets of members"},
    {AR, "P", NULL, FLAG(keeps_paths), "store and match whole paths"},
    {AR, "T", "thin", FLAG(is_thin), "refer to files instead of holding them ([T] makes a thin archive)"},
    {AR, "u", NULL, FLAG(only_if_newer), "with U, replace only members that are older than their files"},
    {AR, "v", NULL, FLAG(is_verbose), "say what is done, or list in detail"},
    {RANLIB, "t", NULL, FLAG(only_touches), "only advance the modification time"},
    {AR, "", "sync", FLAG(syncs), "leave exactly these files in the archive, in this order"},
    {AR, "", "exports", TEXT("FILE", exports), "seal the symbols that this version script makes local; implies --sync"},
    {AR, "", "strip-debug", FLAG(strips_debug), "leave the debug sections out of the files that are added"},
    {AR, "", "json", FLAG(prints_json), "with --symbols, print JSON"},
    {AR, "", "output", TEXT("DIR", output_folder), "extract into this folder"},
    {AR, "", "format", "FORMAT", SET_FORMAT, 0, "write default, gnu, gnu64, bsd, darwin, darwin64 or coff"},
    {BOTH, "", "threads", "COUNT", SET_THREADS, 0, "use at most this many threads"},
    {BOTH, "", "no-fork", FLAG(never_forks), "release memory and the old archive before returning"},
    {BOTH, "", "plugin", "FILE", IGNORE, 0, "ignored: LTO objects are indexed without a plugin"},
    {AR, "", "target", "NAME", IGNORE, 0, "ignored: every member is recognised by its contents"},
    {AR, "X", NULL, "MODE", IGNORE, 0, "ignored: objects of 32 and 64 bits are both indexed"},
    {AR, "h", "help", NULL, SHOW_HELP, 0, "print this help"},
    {AR, "V", "version", NULL, SHOW_VERSION, 0, "print the version"},
    {RANLIB, "hH", "help", NULL, SHOW_HELP, 0, "print this help"},
    {RANLIB, "vV", "version", NULL, SHOW_VERSION, 0, "print the version"},
};

enum { OPERAND = 1, FIRST_LONG_OPTION = 256 }; // what getopt_long returns

typedef struct {
    Options options;
    TextList words;
    TextList operands;
} Parser;

static bool is_offered(const Option *option, const Options *options) {
    return option->programs & (options->is_ranlib ? RANLIB : AR);
}

static const char *spellings(const Option *option) {
    const char *text = "";
    for (const char *letter = option->letters; *letter; letter++)
        text = arena_format("%s, -%c%s%s", text, *letter, option->argument ? " " : "",
                            option->argument ? option->argument : "");
    if (option->name)
        text = arena_format("%s, --%s%s%s", text, option->name, option->argument ? "=" : "",
                            option->argument ? option->argument : "");
    return text + strlen(", ");
}

static void print_help(FILE *stream, const Options *options) {
    if (options->is_ranlib)
        fprintf(stream, "Usage: %s [OPTION...] ARCHIVE...\nWrite the symbol index of archives.\n",
                diag_settings.program);
    else
        fprintf(stream,
                "Usage: %s [-]OPERATION[OPTION...] [MEMBER] [COUNT] ARCHIVE [FILE...]\n"
                "Create, change and read archives. Letters can be joined, as in: %s rcs libfoo.a foo.o\n",
                diag_settings.program, diag_settings.program);
    const char *heading = NULL;
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        if (!is_offered(option, options))
            continue;
        const char *group = option->action == SET_OPERATION ? "Operations" : "Options";
        if (!heading || !text_equal(heading, group))
            fprintf(stream, "\n%s:\n", heading = group);
        fprintf(stream, "  %-30s  %s\n", spellings(option), option->help);
    }
    fprintf(stream, "  %-30s  %s\n", "@<file>", "read more arguments from a file");
}

static const Format *parse_format(const char *name) {
    static const struct {
        const char *name;
        Format format;
    } formats[] = {
        {"gnu", {ARCHIVE_GNU, false}},       {"gnu64", {ARCHIVE_GNU, true}},       {"bsd", {ARCHIVE_BSD, false}},
        {"darwin", {ARCHIVE_DARWIN, false}}, {"darwin64", {ARCHIVE_DARWIN, true}}, {"coff", {ARCHIVE_COFF, false}},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_equal(name, formats[i].name))
            return &formats[i].format;
    if (!text_equal(name, "default"))
        diag_fatal("unknown archive format '%s'; choose gnu, gnu64, bsd, darwin, darwin64 or coff", name);
    return NULL;
}

static unsigned parse_count(const char *text, const char *option) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count <= 0 || count > INT_MAX)
        diag_fatal("%s needs a positive number, not '%s'", option, text);
    return (unsigned)count;
}

static void apply(Options *options, const Option *option, const char *argument) {
    switch (option->action) {
    case SET_FLAG:
        *((bool *)options + option->value) = true;
        break;
    case SET_TEXT:
        memcpy((char *)options + option->value, &argument, sizeof argument);
        break;
    case SET_OPERATION:
        if (options->operation != OPERATION_NONE && options->operation != option->value)
            diag_fatal("two different operations were given");
        options->operation = (Operation)option->value;
        break;
    case SET_INDEX:
        options->index = (IndexChoice)option->value;
        break;
    case SET_POSITION:
        options->position = (Position)option->value;
        break;
    case SET_STAMPS:
        options->uses_real_stamps = option->value;
        break;
    case SET_FORMAT:
        options->format = parse_format(argument);
        break;
    case SET_THREADS:
        parallel_set_limit(parse_count(argument, "--threads"));
        break;
    case SHOW_HELP:
        print_help(stdout, options);
        process_finish(false);
    case SHOW_VERSION:
        printf("%s " PROJECT_VERSION " (compatible with GNU %s)\n", options->is_ranlib ? "xranlib" : "xar",
               options->is_ranlib ? "ranlib" : "ar");
        process_finish(false);
    case IGNORE:
        break;
    }
}

static const Option *find_letter(const Options *options, int letter) {
    for (const Option *option = table; option < table + COUNT_OF(table); option++)
        if (is_offered(option, options) && strchr(option->letters, letter))
            return option;
    diag_fatal("unknown option '%c'; see %s --help", letter, diag_settings.program);
}

// Letters without a dash. Only a final l takes text: old makefiles say "clq", from when l meant nothing.
static void parse_key(Parser *parser, const char *key) {
    for (; *key; key++) {
        const Option *option = find_letter(&parser->options, *key);
        if (!option->argument)
            apply(&parser->options, option, NULL);
        else if (key[1] == '\0' && (size_t)optind < parser->words.count)
            apply(&parser->options, option, parser->words.items[optind++]);
    }
}

static void take_operand(Parser *parser, const char *word) {
    const Options *options = &parser->options;
    if (options->operation == OPERATION_NONE && options->index != INDEX_ALWAYS && parser->operands.count == 0 &&
        !strchr(word, '.'))
        parse_key(parser, word);
    else
        PUSH(parser->operands, word);
}

// The table in the two forms that getopt_long reads.
static void describe_options(const Options *options, char *letters, struct option *names) {
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const Option *option = &table[i];
        if (!is_offered(option, options))
            continue;
        for (const char *letter = option->letters; *letter; letter++) {
            *letters++ = *letter;
            if (option->argument)
                *letters++ = ':';
        }
        if (option->name)
            *names++ = (struct option){option->name, option->argument != NULL, NULL, FIRST_LONG_OPTION + (int)i};
    }
}

static void parse_words(Parser *parser) {
    char letters[4 * COUNT_OF(table)] = "-:"; // operands come in their turn, and getopt prints nothing
    struct option names[COUNT_OF(table) + 1] = {0};
    describe_options(&parser->options, letters + strlen(letters), names);
    const char **words = parser->words.items;
    int count = (int)parser->words.count;
    optind = 0;
    for (int code; (code = getopt_long(count, (char *const *)words, letters, names, NULL)) != -1;) {
        if (code == OPERAND)
            take_operand(parser, optarg);
        else if (code == ':')
            diag_fatal("%s needs an argument", words[optind - 1]);
        else if (code == '?' && (optopt == 0 || optopt >= FIRST_LONG_OPTION))
            diag_fatal("unknown option '%s'; see %s --help", words[optind - 1], diag_settings.program);
        else if (code >= FIRST_LONG_OPTION)
            apply(&parser->options, &table[code - FIRST_LONG_OPTION], optarg);
        else
            apply(&parser->options, find_letter(&parser->options, code == '?' ? optopt : code), optarg);
    }
    while (optind < count)
        take_operand(parser, words[optind++]);
}

static const char *shift(TextList *words, const char *what) {
    if (words->count == 0)
        diag_fatal("%s is missing; see %s --help", what, diag_settings.program);
    words->count--;
    return *words->items++;
}

static void assign_operands(Options *options, TextList operands) {
    if (options->operation == OPERATION_SCRIPT) {
        if (operands.count != 0)
            diag_fatal("-M reads its script from standard input, and takes no operand such as '%s'", operands.items[0]);
        return;
    }
    if (options->position != POSITION_DEFAULT)
        options->anchor = shift(&operands, "the member that marks the position");
    if (options->takes_instance)
        options->instance = parse_count(shift(&operands, "the count for N"), "N");
    options->files = operands;
    options->archive = shift(options->is_ranlib ? &operands : &options->files, "the name of the archive");
}

static void require(bool condition, const char *message) {
    if (!condition)
        diag_fatal("%s", message);
}

static void check_combination(const Options *options) {
    Operation operation = options->operation;
    bool adds = adds_files(options);
    require(operation != OPERATION_NONE, "no operation was given: one of d, m, p, q, r, s, t and x is needed");
    require(!options->takes_instance || operation == OPERATION_EXTRACT || operation == OPERATION_DELETE,
            "N goes only with x and d");
    require(!options->only_if_newer || adds, "u goes only with r");
    require(!options->flattens_archives || adds, "L goes only with q and r");
    require(!options->syncs || adds, "--sync and --exports go only with q and r");
    require(!options->strips_debug || adds, "--strip-debug goes only with q and r");
    require(!options->prints_json || operation == OPERATION_SYMBOLS, "--json goes only with --symbols");
    require(!options->syncs || options->position == POSITION_DEFAULT, "--sync and --exports take no position");
    require(!options->exports || options->index != INDEX_NEVER, "a sealed archive needs its index: leave out S");
}

Options parse_options(int count, char **arguments) {
    Parser parser = {.options = {.is_ranlib = ends_with(arguments[0], "ranlib"), .instance = 1}};
    Options *options = &parser.options;
    if (count < 2) {
        print_help(stderr, options);
        exit(EXIT_FAILURE);
    }
    PUSH(parser.words, arguments[0]);
    Error error = expand_response_files((const char *const *)arguments + 1, (size_t)count - 1, &parser.words, NULL);
    if (error)
        diag_fatal("%s", error);
    if (options->is_ranlib)
        options->index = INDEX_ALWAYS;
    parse_words(&parser);

    if (options->operation == OPERATION_NONE && options->index == INDEX_ALWAYS)
        options->operation = OPERATION_INDEX;
    options->syncs |= options->exports != NULL;
    check_combination(options);
    assign_operands(options, parser.operands);
    return *options;
}
