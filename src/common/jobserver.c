#include "jobserver.h"

#include "arena.h"
#include "process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TOKEN_LIMIT = 256 };

static const char *pipe_path;
static int pipe_descriptor;
static char tokens[TOKEN_LIMIT]; // Make wants the same bytes back
static size_t token_count;

// The last one counts. After " -- " come the user's variables.
static const char *find_address(const char *flags) {
    static const char option[] = "--jobserver-auth=";
    const char *end = strstr(flags, " -- "), *address = NULL;
    for (const char *found = flags; (found = strstr(found, option)) && (!end || found < end);)
        address = found += strlen(option);
    return address;
}

// Make puts a backslash before a space or a backslash in a word.
static const char *read_word(const char *text) {
    char *word = NEW_ARRAY(char, strlen(text) + 1);
    for (char *end = word; *text && *text != ' '; text++) {
        text += text[0] == '\\' && text[1] != '\0';
        *end++ = *text;
    }
    return word;
}

static bool are_ends_of_a_pipe(int reader, int writer) {
    struct stat first, second;
    return fstat(reader, &first) == 0 && fstat(writer, &second) == 0 && S_ISFIFO(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void jobserver_find(void) {
    const char *flags = getenv("MAKEFLAGS"), *address = flags ? find_address(flags) : NULL;
    if (!address)
        return;
    if (starts_with(address, "fifo:")) {
        pipe_path = read_word(address + strlen("fifo:"));
        return;
    }
    char *comma;
    int reader = (int)strtol(address, &comma, 10);
    if (*comma == ',' && are_ends_of_a_pipe(reader, (int)strtol(comma + 1, NULL, 10)))
        pipe_path = arena_format("/proc/self/fd/%d", reader);
}

unsigned jobserver_take(unsigned wanted) {
    struct stat status;
    if (!pipe_path || wanted == 0 || stat(pipe_path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return wanted;
    // Opened anew, the pipe can be non-blocking for us and stay as it is for Make.
    pipe_descriptor = open(pipe_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (pipe_descriptor < 0)
        return 0;

    sigset_t saved;
    process_defer_signals(&saved);
    ssize_t count = read(pipe_descriptor, tokens, min_u64(wanted, TOKEN_LIMIT));
    token_count = count > 0 ? (size_t)count : 0;
    process_allow_signals(&saved);
    return (unsigned)token_count;
}

void jobserver_give_back(void) {
    if (token_count != 0)
        (void)!write(pipe_descriptor, tokens, token_count);
    token_count = 0;
}
