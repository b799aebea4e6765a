#include "diag.h"

#include "parallel.h"
#include "vector.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum { NOTE, WARNING, ERROR } Severity;

typedef struct {
    size_t task;
    size_t sequence;
    Severity severity;
    const char *text;
} Message;

DiagSettings diag_settings = {.program = "", .error_limit = 20};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(Message) held;
static size_t error_count;

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define MAGENTA "\033[1;35m"
#define PLAIN "\033[0m"

static bool uses_colour(void) {
    if (diag_settings.colour != COLOUR_ON_TERMINAL)
        return diag_settings.colour == COLOUR_ALWAYS;
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && terminal && !text_equal(terminal, "dumb") && isatty(STDERR_FILENO);
}

// The first line is bold, and the label of each fix stands out.
static void print_in_colour(Severity severity, const char *text) {
    static const char *const labels[] = {[WARNING] = MAGENTA "warning: " PLAIN, [ERROR] = RED "error: " PLAIN};
    const char *rest = strchrnul(text, '\n');
    fprintf(stderr, "%s: %s" BOLD "%.*s" PLAIN, diag_settings.program, labels[severity], (int)(rest - text), text);
    for (const char *fix; (fix = strstr(rest, DIAG_FIX)); rest = fix + strlen(DIAG_FIX))
        fprintf(stderr, "%.*s" GREEN DIAG_FIX PLAIN, (int)(fix - rest), rest);
    fprintf(stderr, "%s\n", rest);
}

static void print(Severity severity, const char *text) {
    static const char *const labels[] = {[NOTE] = "", [WARNING] = "warning: ", [ERROR] = "error: "};
    fflush(stdout);
    if (severity != NOTE && uses_colour())
        print_in_colour(severity, text);
    else
        fprintf(stderr, "%s: %s%s\n", diag_settings.program, labels[severity], text);
}

static bool is_past_limit(void) {
    return diag_settings.error_limit != 0 && error_count > diag_settings.error_limit;
}

static void deliver(Severity severity, const char *text) {
    error_count += severity == ERROR;
    if (severity != ERROR || !is_past_limit())
        print(severity, text);
}

static void raise_message(Severity severity, const char *text) {
    size_t task = parallel_current_task();
    if (task == NO_TASK) {
        deliver(severity, text);
        return;
    }
    pthread_mutex_lock(&lock);
    PUSH(held, (Message){task, held.count, severity, text});
    pthread_mutex_unlock(&lock);
}

static int compare_messages(const void *left, const void *right) {
    const Message *a = left, *b = right;
    if (a->task != b->task)
        return a->task < b->task ? -1 : 1;
    return a->sequence < b->sequence ? -1 : 1;
}

void diag_flush(void) {
    if (held.count == 0)
        return;
    qsort(held.items, held.count, sizeof(Message), compare_messages);
    FOR_EACH (message, held)
        deliver(message->severity, message->text);
    held.count = 0;
}

#define RAISE(severity, format)                                    \
    do {                                                           \
        va_list arguments;                                         \
        va_start(arguments, format);                               \
        raise_message(severity, arena_vformat(format, arguments)); \
        va_end(arguments);                                         \
    } while (0)

void diag_note(const char *format, ...) {
    RAISE(NOTE, format);
}

void diag_warning(const char *format, ...) {
    if (!diag_settings.hide_warnings)
        RAISE(diag_settings.warnings_are_errors ? ERROR : WARNING, format);
}

void diag_error(const char *format, ...) {
    RAISE(ERROR, format);
}

void diag_fatal(const char *format, ...) {
    // Never unlocked: of several threads that fail together, one speaks.
    static pthread_mutex_t last_word = PTHREAD_MUTEX_INITIALIZER;
    static char text[16 * KIB];
    pthread_mutex_lock(&last_word);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print(ERROR, text);
    exit(EXIT_FAILURE);
}

bool diag_failed(void) {
    return error_count != 0;
}

void diag_checkpoint(void) {
    if (!diag_failed())
        return;
    if (is_past_limit())
        diag_note("%zu more errors are not shown", error_count - diag_settings.error_limit);
    exit(EXIT_FAILURE);
}

Error system_error(void) {
    int number = errno;
    char *text = arena_text(str_of(strerror(number)));
    text[0] = (char)tolower((unsigned char)text[0]);
    errno = number;
    return text;
}
