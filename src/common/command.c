#include "command.h"

#include "input_file.h"
#include "vector.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// -1 on failure.
static int file_holding(Bytes contents) {
    int file = memfd_create("input", MFD_CLOEXEC);
    for (size_t done = 0; file >= 0 && done < contents.size;) {
        ssize_t size = pwrite(file, contents.data + done, contents.size - done, (off_t)done);
        if (size < 0) {
            close(file);
            return -1;
        }
        done += (size_t)size;
    }
    return file;
}

static Error start(const char *const *arguments, int input, int stream, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, stream);
    posix_spawn_file_actions_addopen(&actions, stream == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO, "/dev/null",
                                     O_WRONLY, 0);
    int failure = posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure ? system_error() : NULL;
}

static const char *read_all(int descriptor) {
    VECTOR(char) text = {0};
    char block[4 * KIB];
    for (ssize_t size; (size = read(descriptor, block, sizeof block)) > 0;)
        for (ssize_t i = 0; i < size; i++)
            PUSH(text, block[i]);
    PUSH(text, '\0');
    return text.items;
}

Error command_output(const char *const *arguments, Bytes input, int stream, const char **output) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return system_error();
    pid_t child = 0;
    int file = file_holding(input);
    Error error = file < 0 ? system_error() : start(arguments, file, stream, ends[1], &child);
    if (file >= 0)
        close(file);
    close(ends[1]);
    *output = read_all(ends[0]);
    close(ends[0]);
    if (!error)
        waitpid(child, NULL, 0);
    return error;
}
