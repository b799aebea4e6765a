#include "run.h"

#include "diag.h"
#include "options/option_actions.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_FILE "/proc/self/exe"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 }; // as in a shell

// Found from the program's own place, so that the installed tree can be moved.
static const char *installed_path(const char *relative) {
    char *root = realpath(OWN_FILE, NULL);
    if (!root)
        diag_fatal("cannot find the installed files: " OWN_FILE ": %s", strerror(errno));
    *strrchr(root, '/') = '\0';
    const char *path = arena_format("%.*s%s", (int)(base_name(root) - root), root, relative);
    free(root);
    if (access(path, F_OK) != 0)
        diag_fatal("the installation is incomplete: %s: %s", path, strerror(errno));
    return path;
}

static bool is_another_program(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0)
        return false;
    // Two installations would otherwise pass a command to each other for ever.
    char *real_path = realpath(path, NULL);
    bool is_another = real_path && !text_equal(base_name(real_path), "solink");
    free(real_path);
    return is_another;
}

static const char *search_path(void) {
    const char *folders = getenv("PATH");
    return folders ? folders : "/bin:/usr/bin";
}

// The first program of this name on PATH that is not solink, or NULL.
static const char *find_program(const char *name) {
    TextList folders = {0};
    split_at(search_path(), ":", &folders);
    FOR_EACH (folder, folders) {
        const char *path = arena_format("%s/%s", **folder ? *folder : ".", name);
        if (is_another_program(path))
            return path;
    }
    return NULL;
}

static _Noreturn void execute(TextList command) {
    PUSH(command, NULL);
    execvp(command.items[0], (char *const *)command.items);
    int cause = errno;
    diag_error("cannot run %s: %s", command.items[0], strerror(cause));
    exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void insert(TextList *command, size_t place, const char *word) {
    PUSH(*command, NULL);
    memmove(&command->items[place + 1], &command->items[place], (command->count - 1 - place) * sizeof word);
    command->items[place] = word;
}

static bool configures_a_project(TextList command) {
    static const char other_modes[] = "@(-E|-P*|-h|-H|--build|--install|--open|--workflow|--find-package|"
                                      "--system-information|--list-presets*|--print-config-dir|"
                                      "?(-)-@(help|usage|version)*|--copyright|--license)";
    for (size_t i = 1; i < command.count; i++)
        if (fnmatch(other_modes, command.items[i], FNM_EXTMATCH) == 0)
            return false;
    return command.count > 1;
}

// CMake takes the archiver that is beside the compiler. A toolchain file could change that, but a project has only one.
static void adapt_cmake(TextList *command) {
    if (configures_a_project(*command))
        insert(command, 1, arena_format("-C%s", installed_path("share/cmake/solink/run-cache.cmake")));
}

static const char *rust_target(TextList command) {
    for (size_t i = 1; i < command.count; i++) {
        if (starts_with(command.items[i], "--target="))
            return command.items[i] + strlen("--target=");
        if (text_equal(command.items[i - 1], "--target"))
            return command.items[i];
    }
    return NULL;
}

// For this one target, rustc 1.90 and later make `cc` run their own lld, unless the driver is named gcc or clang.
// RUSTFLAGS would hide cargo's configuration, whose own -Clinker comes later on the line and so wins.
static void adapt_rustc(TextList *command) {
    const char *target = rust_target(*command);
    if (target && !text_equal(target, "x86_64-unknown-linux-gnu"))
        return;
    bool names_toolchain = command->count > 1 && command->items[1][0] == '+'; // rustup wants that word first
    insert(command, names_toolchain ? 2 : 1, find_program("gcc") ? "-Clinker=gcc" : "-Clinker=clang");
}

typedef struct {
    const char *name;
    void (*adapt)(TextList *command);
} Adapter;

static const Adapter adapters[] = {{"cmake", adapt_cmake}, {"rustc", adapt_rustc}};

static const Adapter *find_adapter(const char *program) {
    for (size_t i = 0; i < COUNT_OF(adapters); i++)
        if (text_equal(base_name(program), adapters[i].name))
            return &adapters[i];
    return NULL;
}

static _Noreturn void pass_on(const Adapter *adapter, TextList command) {
    command.items[0] = find_program(adapter->name);
    if (!command.items[0])
        diag_fatal("cannot find the real %s on PATH", adapter->name);
    adapter->adapt(&command);
    execute(command);
}

static void prepend(const char *variable, const char *folder, const char *rest) {
    setenv(variable, rest && *rest ? arena_format("%s:%s", folder, rest) : folder, true);
}

static void prepare_environment(void) {
    const char *tools = installed_path("libexec/solink");
    if (strchr(tools, ':'))
        diag_fatal("%s: a folder with a colon in its name cannot be on PATH", tools);
    prepend("PATH", tools, search_path());
    // A build that asks whether CMake or Rust is installed must still get the true answer.
    for (size_t i = 0; i < COUNT_OF(adapters); i++)
        if (find_program(adapters[i].name))
            prepend("PATH", arena_format("%s/for-%s", tools, adapters[i].name), search_path());
    // clang and cross compilers do not look for ld on PATH.
    prepend("COMPILER_PATH", tools, getenv("COMPILER_PATH"));
    // Left alone, Meson and Python would choose gcc-ar or llvm-ar.
    setenv("AR", "ar", true);
    setenv("RANLIB", "ranlib", true);
    // libtool splits the path that the compiler reports, and then builds no shared libraries.
    if (strpbrk(tools, " \t\n"))
        setenv("LD", "ld", false);
}

static _Noreturn void run_build(TextList command) {
    if (command.count == 0)
        diag_fatal("--run needs a command, as in: solink --run make");
    prepare_environment();
    const Adapter *adapter = find_adapter(command.items[0]);
    if (adapter && strchr(command.items[0], '/'))
        adapter->adapt(&command);
    execute(command);
}

static TextList words_from(char **words) {
    TextList list = {0};
    for (; *words; words++)
        PUSH(list, *words);
    return list;
}

void run_command_if_asked(int count, char **arguments) {
    diag_settings.program = "solink";
    const Adapter *adapter = count > 0 ? find_adapter(arguments[0]) : NULL;
    if (adapter)
        pass_on(adapter, words_from(arguments));
    if (count > 1 && text_equal(arguments[1], "--run"))
        run_build(words_from(arguments + (count > 2 && text_equal(arguments[2], "--") ? 3 : 2)));
}
