#include "input/script.h"

#include "text_file.h"

enum {
    NESTING_LIMIT = 32,
    INCLUDE_LIMIT = 10000, // scripts that each include the next one twice would otherwise take for ever
};

typedef struct {
    Lexer lexer;
    Options *options;
    InputSpecs *inputs;
    InputFlags flags;
    unsigned depth, include_count;
    bool has_command; // until then, the file may be anything but a script
} Script;

static void parse_commands(Script *script);

static const char *take_name(Script *script, const char *what) {
    return arena_text(lexer_word(&script->lexer, WORD_PATH, what).text);
}

// "(NAME)"
static const char *take_argument(Script *script, const char *what) {
    lexer_expect(&script->lexer, "(");
    const char *name = take_name(script, what);
    lexer_expect(&script->lexer, ")");
    return name;
}

static void add_input(Script *script, InputKind kind, InputFlags flags, const char *name) {
    PUSH(*script->inputs, (InputSpec){kind, flags, name, script->lexer.path});
}

static void parse_input_list(Script *script, InputFlags flags, unsigned depth) {
    Lexer *lexer = &script->lexer;
    if (depth > NESTING_LIMIT)
        lexer_fail(lexer, "AS_NEEDED is nested more than %d deep", NESTING_LIMIT);
    lexer_expect(lexer, "(");
    while (lexer_continues(lexer, ")")) {
        Word word = lexer_word(lexer, WORD_PATH, "a file name");
        const char *name = arena_text(word.text);
        if (is_keyword(word, "AS_NEEDED")) {
            InputFlags as_needed = flags;
            as_needed.as_needed = true;
            parse_input_list(script, as_needed, depth + 1);
        } else if (!word.is_quoted && starts_with(name, "-l")) {
            add_input(script, INPUT_LIBRARY, flags, name + 2);
        } else {
            add_input(script, INPUT_PATH, flags, name);
        }
        lexer_accept(lexer, ",");
    }
}

static void parse_group(Script *script) {
    add_input(script, INPUT_GROUP_START, script->flags, NULL);
    parse_input_list(script, script->flags, 0);
    add_input(script, INPUT_GROUP_END, script->flags, NULL);
}

static void parse_include(Script *script) {
    Lexer *lexer = &script->lexer;
    const char *name = take_name(script, "a file name"), *text = NULL;
    if (script->depth == NESTING_LIMIT)
        lexer_fail(lexer, "INCLUDE is nested more than %d deep", NESTING_LIMIT);
    if (++script->include_count > INCLUDE_LIMIT)
        lexer_fail(lexer, "the script includes more than %d files", INCLUDE_LIMIT);
    if (lexer->error)
        return;
    const char *path = find_script(&script->options->inputs, name);
    Error error = text_file_read(path, &text);
    if (error) {
        lexer_fail(lexer, "cannot include %s: %s", name, error);
        return;
    }
    PUSH(script->options->inputs.read_files, path);

    Lexer outer = *lexer;
    *lexer = lexer_start(path, text);
    script->depth++;
    parse_commands(script);
    script->depth--;
    if (!lexer->error)
        *lexer = outer;
}

static void parse_search_directory(Script *script) {
    const char *directory = take_argument(script, "a directory");
    if (!script->options->inputs.no_default_paths)
        PUSH(script->options->inputs.search_paths, directory);
}

static void parse_entry(Script *script) {
    const char *entry = take_argument(script, "a symbol name");
    if (!script->options->symbols.has_entry_option)
        script->options->symbols.entry = entry;
}

static void parse_output(Script *script) {
    const char *path = take_argument(script, "a file name");
    if (!script->options->has_output_option)
        script->options->output = path;
}

static void parse_extern(Script *script) {
    lexer_expect(&script->lexer, "(");
    while (lexer_continues(&script->lexer, ")")) {
        Word name = lexer_word(&script->lexer, WORD_SYMBOL, "a symbol name");
        PUSH(script->options->symbols.undefined, arena_text(name.text));
        lexer_accept(&script->lexer, ",");
    }
}

// One format, or three: the default, the big-endian and the little-endian one.
static void parse_output_format(Script *script) {
    Lexer *lexer = &script->lexer;
    lexer_expect(lexer, "(");
    const char *format = take_name(script, "a format");
    format = arena_text((Str){format, strcspn(format, ",")});
    while (lexer_accept(lexer, ","))
        take_name(script, "a format");
    lexer_expect(lexer, ")");
    if (!starts_with(format, "elf"))
        lexer_fail(lexer, "the output format '%s' is not supported; " OPT_OUT_ADVICE, format);
    if (!script->options->inputs.output_format)
        script->options->inputs.output_format = format;
}

static void parse_target(Script *script) {
    Error error = input_format_apply(take_argument(script, "a format"), &script->flags);
    if (error)
        lexer_fail(&script->lexer, "%s", error);
}

void add_assignment(SymbolOptions *symbols, InputSpecs *inputs, InputFlags flags, Assignment assignment) {
    PUSH(*inputs, (InputSpec){INPUT_ASSIGNMENT, flags, .assignment = (uint32_t)symbols->assignments.count});
    PUSH(symbols->assignments, assignment);
}

// "(NAME = EXPRESSION)"
static void parse_qualified_assignment(Script *script, bool is_provided, bool is_hidden) {
    Lexer *lexer = &script->lexer;
    lexer_expect(lexer, "(");
    Assignment assignment = assignment_parse(lexer, lexer_word(lexer, WORD_SYMBOL, "a symbol name"));
    lexer_expect(lexer, ")");
    assignment.is_provided |= is_provided;
    assignment.is_default &= !is_provided;
    assignment.is_hidden = is_hidden;
    add_assignment(&script->options->symbols, script->inputs, script->flags, assignment);
}

static void parse_assertion(Script *script) {
    Assertion assertion = {.origin = lexer_place(&script->lexer),
                           .assignments_before = (uint32_t)script->options->symbols.assignments.count};
    assertion.condition = expression_parse_assertion(&script->lexer);
    PUSH(script->options->symbols.assertions, assertion);
}

static bool is_layout_command(Word word) {
    static const char commands[][16] = {"SECTIONS",     "MEMORY",      "PHDRS",          "INSERT",    "STARTUP",
                                        "REGION_ALIAS", "NOCROSSREFS", "NOCROSSREFS_TO", "LD_FEATURE"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (is_keyword(word, commands[i]))
            return true;
    return false;
}

// Returns false if `word` is no command.
static bool parse_command(Script *script, Word word) {
    if (is_keyword(word, "INPUT"))
        parse_input_list(script, script->flags, 0);
    else if (is_keyword(word, "GROUP"))
        parse_group(script);
    else if (is_keyword(word, "OUTPUT_FORMAT"))
        parse_output_format(script);
    else if (is_keyword(word, "OUTPUT_ARCH"))
        take_argument(script, "a machine"); // every input is checked against the machine anyway
    else if (is_keyword(word, "OUTPUT"))
        parse_output(script);
    else if (is_keyword(word, "TARGET"))
        parse_target(script);
    else if (is_keyword(word, "INCLUDE"))
        parse_include(script);
    else if (is_keyword(word, "SEARCH_DIR"))
        parse_search_directory(script);
    else if (is_keyword(word, "ENTRY"))
        parse_entry(script);
    else if (is_keyword(word, "EXTERN"))
        parse_extern(script);
    else if (is_keyword(word, "VERSION"))
        version_script_parse_block(&script->lexer, &script->options->symbols.version_script);
    else if (is_keyword(word, "PROVIDE"))
        parse_qualified_assignment(script, true, false);
    else if (is_keyword(word, "PROVIDE_HIDDEN"))
        parse_qualified_assignment(script, true, true);
    else if (is_keyword(word, "HIDDEN"))
        parse_qualified_assignment(script, false, true);
    else if (is_keyword(word, "ASSERT"))
        parse_assertion(script);
    else if (is_keyword(word, "FORCE_COMMON_ALLOCATION"))
        script->options->symbols.define_commons = true;
    else if (is_keyword(word, "FORCE_GROUP_ALLOCATION"))
        script->options->layout.force_group_allocation = true;
    else if (is_layout_command(word))
        refuse_layout_feature(&script->lexer, word.text);
    else
        return false;
    return true;
}

// Returns false if no assignment follows `name`.
static bool parse_assignment(Script *script, Word name) {
    Lexer *lexer = &script->lexer;
    if (!assignment_follows(lexer) && !is_keyword(name, "."))
        return false;
    add_assignment(&script->options->symbols, script->inputs, script->flags, assignment_parse(lexer, name));
    if (!lexer_accept(lexer, ","))
        lexer_expect(lexer, ";");
    return true;
}

static void parse_commands(Script *script) {
    Lexer *lexer = &script->lexer;
    while (lexer_peek(lexer)) {
        if (lexer_accept(lexer, ";") || lexer_accept(lexer, ","))
            continue;
        Lexer start = *lexer;
        Word word = lexer_word(lexer, WORD_SYMBOL, "a command");
        if (parse_command(script, word) || parse_assignment(script, word)) {
            script->has_command = true;
        } else {
            *lexer = start;
            lexer_fail_expecting(lexer, "a command or an assignment");
        }
    }
}

Error script_parse(const char *path, Bytes bytes, InputFlags flags, Options *options, InputSpecs *inputs) {
    const char *text;
    Error error = text_from_bytes(bytes, &text);
    if (error)
        return arena_format("%s: %s", path, is_utf16(bytes) ? error : "file format not recognized");

    Script script = {.lexer = lexer_start(path, text), .options = options, .inputs = inputs, .flags = flags};
    parse_commands(&script);
    error = script.lexer.error;
    if (error && !script.has_command)
        return arena_format("%s: file format not recognized; read as a linker script: %s", path, error);
    return error;
}
