#include "options/option_actions.h"

#include "input/script.h"
#include "options/help.h"
#include "process.h"
#include "text_file.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

void settings_add_input(Settings *settings, InputKind kind, const char *name) {
    PUSH(settings->options.inputs.list, (InputSpec){.kind = kind, .flags = settings->flags, .name = name});
}

void split_at(const char *text, const char *separators, TextList *parts) {
    for (;; text++) {
        size_t size = strcspn(text, separators);
        PUSH(*parts, arena_text((Str){text, size}));
        text += size;
        if (*text == '\0')
            return;
    }
}

static Error invalid_argument(const Option *option, Str expected) {
    int name_size = (int)strcspn(option->word, "=");
    return arena_format("invalid argument '%s' for %.*s: expected %.*s", option->argument, name_size, option->word,
                        STR_ARGS(expected));
}

static bool parse_number(const char *text, int base, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && *end == '\0' && errno == 0;
}

// The place of the argument among the spelling's "a|b|c". Without an argument, the last.
static Error parse_choice(const Option *option, unsigned *place) {
    TextList choices = {0};
    split_at(arena_text(option->spelling->placeholder), "|", &choices);
    for (*place = 0; *place < choices.count; ++*place)
        if (option->argument ? text_equal(option->argument, choices.items[*place]) : *place + 1 == choices.count)
            return NULL;
    return invalid_argument(option, option->spelling->placeholder);
}

// Integers are little-endian, so the first bytes of a wide one make a narrow one.
static Error set_integer(void *field, const Option *option) {
    Action action = option->spelling->row->action;
    uint64_t value = action.value;
    if (action.kind == ACTION_SET_BIT) {
        value |= load64(field);
    } else if (action.kind == ACTION_CHOOSE) {
        unsigned place;
        Error error = parse_choice(option, &place);
        if (error)
            return error;
        value += place;
    } else if (action.kind == ACTION_NUMBER && option->argument) {
        if (!parse_number(option->argument, 0, &value) || (action.size < sizeof value && value >> action.size * 8))
            return invalid_argument(option, STR("a number"));
    }
    memcpy(field, &value, action.size);
    return NULL;
}

static Error read_text(Options *options, const char *path, const char **text) {
    Error error = text_file_read(path, text);
    PUSH(options->inputs.read_files, path);
    return error ? arena_format("cannot read %s: %s", path, error) : NULL;
}

typedef Error PatternParser(const char *path, const char *text, VersionScript *script);

// As in GNU ld, a file that is not where it is named may be in a library directory.
static Error read_patterns(Options *options, const char *name, PatternParser *parse, VersionScript *script) {
    const char *path = find_script(&options->inputs, name), *text;
    Error error = read_text(options, path, &text);
    return error ? error : parse(path, text, script);
}

// Names between white space. "#" starts a comment.
static Error read_names(Options *options, const char *path, TextList *names) {
    const char *text;
    Error error = read_text(options, path, &text);
    while (!error && *text) {
        size_t size = strcspn(text, *text == '#' ? "\n" : " \t\n\v\f\r");
        if (size != 0 && *text != '#')
            PUSH(*names, arena_text((Str){text, size}));
        text += size ? size : 1;
    }
    return error;
}

static Error retain_symbols(Options *options, const char *path) {
    options->symbols.has_retained = true;
    options->symbols.strip = STRIP_NONE;
    TextList names = {0};
    Error error = read_names(options, path, &names);
    FOR_EACH (name, names)
        *text_map_entry(&options->symbols.retained, str_of(*name)) = true;
    return error;
}

static void add_cxx_patterns(SymbolOptions *symbols, const char *first, const char *second) {
    symbols->has_dynamic_list = true;
    dynamic_list_add(&symbols->dynamic_list, first, true);
    dynamic_list_add(&symbols->dynamic_list, second, true);
}

// The byte that two hexadecimal digits stand for, or -1.
static int hex_byte(const char *digits) {
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        return -1;
    return (int)strtol((char[]){digits[0], digits[1], '\0'}, NULL, 16);
}

// Pairs of digits, with any "-" or ":" between them. Empty if they are anything else.
static Bytes parse_hex_bytes(const char *text) {
    uint8_t *bytes = NEW_ARRAY(uint8_t, strlen(text));
    size_t size = 0;
    for (; *(text += strspn(text, "-:")); text += 2) {
        if (hex_byte(text) < 0)
            return (Bytes){0};
        bytes[size++] = (uint8_t)hex_byte(text);
    }
    return (Bytes){bytes, size};
}

static Error set_build_id(Options *options, const Option *option) {
    static const struct {
        char name[8];
        BuildIdStyle style;
    } styles[] = {{"fast", BUILD_ID_FAST},     {"none", BUILD_ID_NONE}, {"md5", BUILD_ID_MD5},  {"sha1", BUILD_ID_SHA1},
                  {"sha256", BUILD_ID_SHA256}, {"tree", BUILD_ID_SHA1}, {"uuid", BUILD_ID_UUID}};
    const char *style = option->argument ? option->argument : "fast";
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        if (text_equal(style, styles[i].name)) {
            options->build_id = styles[i].style;
            return NULL;
        }
    }
    options->build_id = BUILD_ID_LITERAL;
    options->literal_build_id = strncasecmp(style, "0x", 2) == 0 ? parse_hex_bytes(style + 2) : (Bytes){0};
    if (options->literal_build_id.size == 0)
        return invalid_argument(option, STR("fast, md5, sha1, sha256, uuid, none, or 0x and pairs of hex digits"));
    return NULL;
}

// Since -Wl splits at commas, distributions percent-encode the JSON. Plain JSON, which has quotes, stays as it is.
static const char *decode_package_metadata(const char *text) {
    if (!text || strchr(text, '"'))
        return text;
    char *decoded = NEW_ARRAY(char, strlen(text) + 1), *end = decoded;
    while (*text) {
        int byte = *text == '%' ? hex_byte(text + 1) : -1;
        *end++ = (char)(byte > 0 ? byte : *text);
        text += byte > 0 ? 3 : 1;
    }
    return *decoded ? decoded : NULL;
}

static Error define_symbol(Settings *settings, const char *text) {
    Lexer lexer = {.path = "--defsym", .next = text};
    Assignment assignment = assignment_parse(&lexer, lexer_word(&lexer, WORD_SYMBOL, "a symbol name"));
    lexer_accept(&lexer, ";");
    if (lexer_peek(&lexer))
        lexer_fail_expecting(&lexer, "an operator");
    add_assignment(&settings->options.symbols, &settings->options.inputs.list, settings->flags, assignment);
    return lexer.error ? arena_format("%s (in '%s')", lexer.error, text) : NULL;
}

static Error add_section_start(LayoutOptions *layout, const Option *option) {
    Str name = option->spelling->name;
    const char *address = option->argument, *section;
    if (name.data[0] == 'T') {
        section = arena_format(".%.*s", (int)name.size - 1, name.data + 1);
    } else {
        const char *equals = strchr(address, '=');
        if (!equals || equals == address)
            return invalid_argument(option, option->spelling->placeholder);
        section = arena_text((Str){address, (size_t)(equals - address)});
        address = equals + 1;
    }
    SectionStart start = {.section = section};
    if (!parse_number(address, 16, &start.address))
        return invalid_argument(option, STR("a hexadecimal address"));
    uint32_t *place = text_map_entry(&layout->section_start_places, str_of(section));
    if (*place == 0) {
        PUSH(layout->section_starts, start);
        *place = (uint32_t)layout->section_starts.count;
    }
    layout->section_starts.items[*place - 1] = start;
    return NULL;
}

static Error set_output_kind(Settings *settings, OutputKind kind) {
    OutputKind old = settings->options.kind;
    if (old == OUTPUT_RELOCATABLE && kind == OUTPUT_EXECUTABLE)
        return NULL; // compilers add -no-pie to -r
    if (old != kind && old != OUTPUT_EXECUTABLE && (old == OUTPUT_RELOCATABLE || kind == OUTPUT_RELOCATABLE))
        return arena_format("-r and %s cannot be used together",
                            old == OUTPUT_PIE || kind == OUTPUT_PIE ? "-pie" : "-shared");
    settings->options.kind = kind;
    settings->flags.static_only |= kind == OUTPUT_RELOCATABLE;
    return NULL;
}

static Error set_unresolved(Settings *settings, const Option *option) {
    enum { REPORT_IN_OBJECTS = 1, REPORT_IN_LIBRARIES = 2 }; // the bits of the choice's place
    unsigned place;
    Error error = parse_choice(option, &place);
    settings->check_objects = place & REPORT_IN_OBJECTS ? ON : OFF;
    settings->check_libraries = place & REPORT_IN_LIBRARIES ? ON : OFF;
    return error;
}

static Error add_run_path_directory(Settings *settings, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        return arena_format("-R %s: taking only the symbols of a file is not supported; " OPT_OUT_ADVICE, path);
    PUSH(settings->run_paths, path);
    return NULL;
}

static Error apply_keyword(Settings *settings, const char *word) {
    Option keyword;
    if (!keyword_find(word, &keyword)) {
        PUSH(settings->warnings, arena_format("-z %s ignored: unknown keyword", word));
        return NULL;
    }
    if (keyword.spelling->row->action.kind == ACTION_REFUSE)
        return arena_format("option '%s' is not supported; " OPT_OUT_ADVICE, keyword.word);
    return option_apply(settings, &keyword);
}

static void show_version(Settings *settings, VersionStyle style) {
    if (!settings->printed_version)
        print_version(style);
    settings->printed_version = true;
    if (style == VERSION_AND_EXIT)
        process_finish(false);
}

// Each of these four handles some kinds of action, and passes the rest on.

static Error apply_printing_action(Settings *settings, Action action) {
    Options *options = &settings->options;
    switch (action.kind) {
    case ACTION_HELP:
        print_help();
        process_finish(false);
    case ACTION_RUN:
        return "--run must be the first argument, as in: solink --run make";
    case ACTION_PRINT_SYSROOT:
        if (options->inputs.sysroot)
            puts(options->inputs.sysroot);
        process_finish(false);
    case ACTION_VERSION:
        show_version(settings, action.value);
        return NULL;
    case ACTION_VERBOSE:
        show_version(settings, VERSION_WITH_EMULATIONS);
        options->report.trace++;
        return NULL;
    case ACTION_TRACE:
        options->report.trace++;
        return NULL;
    case ACTION_PRINT_MAP:
        options->report.map = "-";
        return NULL;
    default:
        return NULL;
    }
}

static Error apply_symbol_action(Settings *settings, Action action, const Option *option) {
    Options *options = &settings->options;
    SymbolOptions *symbols = &options->symbols;
    switch (action.kind) {
    case ACTION_DEFINE_SYMBOL:
        return define_symbol(settings, option->argument);
    case ACTION_VERSION_SCRIPT:
        return read_patterns(options, option->argument, version_script_parse, &symbols->version_script);
    case ACTION_DYNAMIC_LIST:
        symbols->has_dynamic_list = true;
        return read_patterns(options, option->argument, dynamic_list_parse, &symbols->dynamic_list);
    case ACTION_DYNAMIC_LIST_NEW:
        add_cxx_patterns(symbols, "operator new*", "operator delete*");
        return NULL;
    case ACTION_DYNAMIC_LIST_TYPEINFO:
        add_cxx_patterns(symbols, "typeinfo name for*", "typeinfo for*");
        return NULL;
    case ACTION_EXPORT_LIST:
        return read_patterns(options, option->argument, dynamic_list_parse, &symbols->export_list);
    case ACTION_EXPORT_SYMBOL:
        dynamic_list_add(&symbols->export_list, option->argument, false);
        return NULL;
    case ACTION_EXCLUDE_LIBRARIES:
        split_at(option->argument, ",:", &symbols->excluded_libraries);
        return NULL;
    case ACTION_RETAIN_SYMBOLS:
        return retain_symbols(options, option->argument);
    case ACTION_UNRESOLVED:
        return set_unresolved(settings, option);
    case ACTION_PLUGIN: // a later one takes the place of the driver's own, and of its options
        if (options->inputs.plugin)
            options->inputs.plugin_options.count = 0;
        options->inputs.plugin = option->argument;
        return NULL;
    case ACTION_GROUP_LOOKUP:
        options->dynamic.flags_1 |= DF_1_GROUP;
        settings->check_objects = settings->check_libraries = ON;
        return NULL;
    default:
        return apply_printing_action(settings, action);
    }
}

static Error apply_output_action(Settings *settings, Action action, const Option *option) {
    Options *options = &settings->options;
    LayoutOptions *layout = &options->layout;
    switch (action.kind) {
    case ACTION_OUTPUT_KIND:
        return set_output_kind(settings, action.value);
    case ACTION_BUILD_ID:
        return set_build_id(options, option);
    case ACTION_PACKAGE_METADATA:
        options->package_metadata = decode_package_metadata(option->argument);
        return NULL;
    case ACTION_RUN_PATH_DIRECTORY:
        return add_run_path_directory(settings, option->argument);
    case ACTION_SECTION_START:
        return add_section_start(layout, option);
    case ACTION_IMAGE_BASE:
        layout->has_image_base = parse_number(option->argument, (int)action.value, &layout->image_base);
        return layout->has_image_base ? NULL : invalid_argument(option, STR("an address"));
    case ACTION_SYMBOL_ORDER:
        return read_names(options, option->argument, &layout->symbol_order);
    case ACTION_UNPAGED:
        layout->unpaged = settings->flags.static_only = true;
        layout->writable_text = action.value;
        return NULL;
    default:
        return apply_symbol_action(settings, action, option);
    }
}

static Error apply_input_action(Settings *settings, Action action, const Option *option) {
    switch (action.kind) {
    case ACTION_INPUT:
        settings_add_input(settings, action.value, option->argument);
        return NULL;
    case ACTION_INPUT_FORMAT:
        return input_format_apply(option->argument, &settings->flags);
    case ACTION_LINK_PATH:
        split_at(option->argument, ":", &settings->options.inputs.rpath_links);
        return NULL;
    case ACTION_START_GROUP:
        settings->open_groups++;
        settings_add_input(settings, INPUT_GROUP_START, NULL);
        return NULL;
    case ACTION_END_GROUP:
        if (settings->open_groups == 0)
            return "--end-group has no --start-group";
        settings->open_groups--;
        settings_add_input(settings, INPUT_GROUP_END, NULL);
        return NULL;
    case ACTION_PUSH_STATE:
        PUSH(settings->saved_flags, settings->flags);
        return NULL;
    case ACTION_POP_STATE:
        if (settings->saved_flags.count == 0)
            return "--pop-state has no --push-state";
        settings->flags = settings->saved_flags.items[--settings->saved_flags.count];
        return NULL;
    default:
        return apply_output_action(settings, action, option);
    }
}

Error option_apply(Settings *settings, const Option *option) {
    if (!option->spelling) {
        settings_add_input(settings, INPUT_PATH, option->argument);
        return NULL;
    }
    Action action = option->spelling->row->action;
    void *field = (char *)settings + action.offset;
    switch (action.kind) {
    case ACTION_SET:
    case ACTION_SET_BIT:
    case ACTION_CHOOSE:
    case ACTION_NUMBER:
        return set_integer(field, option);
    case ACTION_TEXT:
        *(const char **)field = option->argument;
        return NULL;
    case ACTION_APPEND:
        PUSH(*(TextList *)field, option->argument);
        return NULL;
    case ACTION_KEYWORD:
        return apply_keyword(settings, option->argument);
    default:
        return apply_input_action(settings, action, option);
    }
}
