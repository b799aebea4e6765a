// Whole commands of xar, in a fresh folder. The first byte chooses whether the rest is an archive to extract, a command
// line or an MRI script.
#include "sandbox.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void require(bool is_done) {
    if (!is_done)
        sandbox_report("cannot prepare the folder");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

// The target folder is full of ways out of it.
static void extract(const char *command) {
    require(mkdir("target", 0700) == 0 && symlink("..", "target/up") == 0 && symlink("../input", "target/link") == 0 &&
            symlink("../absent", "target/dangling") == 0 && link("input", "target/twin") == 0);
    sandbox_run_within(command, "target");
}

static void run_on_files(const char *command) {
    static const char *const files[] = {"object.o", "exports.map", "whole.a", "thin.a"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[32];
        snprintf(path, sizeof path, "../%s", files[i]);
        require(link(path, files[i]) == 0);
    }
    require(freopen("input", "r", stdin) != NULL);
    sandbox_run(command);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct {
        void (*run)(const char *);
        const char *command;
    } choices[] = {
        {extract, "xar x --output=target input"},
        {extract, "xar xvoP --output=target input link up/x a/b"},
        {run_on_files, "xar @input"},
        {run_on_files, "xar -M"},
    };
    if (size == 0)
        return 0;
    require(mkdir("fresh", 0700) == 0 && chdir("fresh") == 0);
    sandbox_put_file("input", (Bytes){data + 1, size - 1});
    size_t choice = data[0] % COUNT_OF(choices);
    choices[choice].run(choices[choice].command);
    require(chdir("..") == 0 && nftw("fresh", remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
    return 0;
}
