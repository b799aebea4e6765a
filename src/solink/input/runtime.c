#include "input/runtime.h"

#include "diag.h"
#include "resolve/linker_symbols.h"
#include "response_file.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// Stands for the user's inputs on the compiler's link line.
#define PLACEHOLDER "-lsolink-inputs"

typedef enum { NEEDS_NO_RUNTIME, NEEDS_C, NEEDS_CXX } Language;

static bool is_start_file(const char *path) {
    const char *name = base_name(path);
    return text_equal(name, "crti.o") || (starts_with(name, "crtbegin") && ends_with(name, ".o"));
}

static bool is_from_cxx_runtime(const char *name) {
    static const char in_libc[][24] = {"__cxa_atexit", "__cxa_finalize", "__cxa_at_quick_exit",
                                       "__cxa_thread_atexit_imp"};
    for (size_t i = 0; i < COUNT_OF(in_libc); i++)
        if (starts_with(name, in_libc[i]))
            return false;
    return starts_with(name, "_Z") || starts_with(name, "__cxa_") || starts_with(name, "__gxx_") ||
           starts_with(name, "__dynamic_cast");
}

static Language language_needed(const Resolution *resolution, const Target *target) {
    FOR_EACH (object, resolution->objects)
        if (is_start_file(object->unit->path))
            return NEEDS_NO_RUNTIME;
    Language language = NEEDS_NO_RUNTIME;
    for (uint32_t name = 0; name < resolution->symbol_limit && language != NEEDS_CXX; name++) {
        const Symbol *symbol = &resolution->symbols[name];
        if (symbol->rank != RANK_UNDEFINED || !(symbol->flags & SYMBOL_USED_BY_OBJECT))
            continue;
        const char *text = arena_text(name_text(resolution, name));
        if (!is_linker_symbol(text, target))
            language = is_from_cxx_runtime(text) ? NEEDS_CXX : NEEDS_C;
    }
    return language;
}

// What `compiler -### flag` prints: the commands that it would run.
static Error ask_compiler(const char *compiler, const char *flag, const Options *options, const char **answer) {
    const char *sysroot = options->inputs.sysroot;
    const char *arguments[] = {
        compiler, "-###", flag, PLACEHOLDER, sysroot ? arena_format("--sysroot=%s", sysroot) : NULL, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return arena_format("%m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    int failure = posix_spawnp(&child, compiler, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    VECTOR(char) text = {0};
    char block[4 * KIB];
    for (ssize_t size; (size = read(ends[0], block, sizeof block)) > 0;)
        for (ssize_t i = 0; i < size; i++)
            PUSH(text, block[i]);
    PUSH(text, '\0');
    close(ends[0]);
    if (failure)
        return strerror(failure);
    waitpid(child, NULL, 0);
    *answer = text.items;
    return NULL;
}

// Commands are the lines that start with a space.
static TextList link_command(const char *answer) {
    TextList words = {0};
    for (const char *line = answer, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        if (*line == ' ' && memmem(line, (size_t)(end - line), PLACEHOLDER, strlen(PLACEHOLDER)))
            split_words(arena_text((Str){line, (size_t)(end - line)}), &words);
    }
    return words;
}

static const Options *compiler_link_options(const Options *options, const Target *target, Language language) {
    const char *compiler = target == target_native()
                               ? (language == NEEDS_CXX ? "c++" : "cc")
                               : arena_format("%s-%s", target->triplet, language == NEEDS_CXX ? "g++" : "gcc");
    const char *answer = "";
    Error error = ask_compiler(compiler, "-shared", options, &answer);
    TextList words = link_command(answer);
    if (error || words.count == 0)
        diag_fatal("cannot ask %s where the C runtime is: %s\n  install a compiler, or pass -nostdlib to link without "
                   "the runtime",
                   compiler, error ? error : "it printed no link command");
    words.items[0] = "ld";
    return options_parse(words.items, words.count);
}

bool runtime_supply(Inputs *inputs, Options *options, const Resolution *resolution) {
    Language language =
        options->inputs.may_add_runtime ? language_needed(resolution, inputs->target) : NEEDS_NO_RUNTIME;
    if (language == NEEDS_NO_RUNTIME)
        return false;

    const Options *compiler = compiler_link_options(options, inputs->target, language);
    FOR_EACH (folder, compiler->inputs.search_paths)
        PUSH(options->inputs.search_paths, *folder);
    InputSpecs before = {0}, after = {0}, *side = &before;
    FOR_EACH (spec, compiler->inputs.list) {
        if (spec->kind == INPUT_LIBRARY && text_equal(spec->name, &PLACEHOLDER[strlen("-l")]))
            side = &after;
        else
            PUSH(*side, *spec);
    }

    InputSteps steps = inputs_load_more(inputs, options, &before), last = inputs_load_more(inputs, options, &after);
    FOR_EACH (step, inputs->steps)
        PUSH(steps, *step);
    FOR_EACH (step, last)
        PUSH(steps, *step);
    inputs->steps = steps;
    options->eh_frame_header = true;
    return true;
}

const char *runtime_llvm_plugin(const Options *options) {
    const char *answer = "";
    ask_compiler("clang", "-flto", options, &answer);
    TextList words = link_command(answer);
    for (size_t i = 1; i < words.count; i++)
        if (text_equal(words.items[i - 1], "-plugin"))
            return words.items[i];
    return NULL;
}
