// Findings go to files, since a test that expects a link to fail would not notice one. The options are compiled in,
// because those of the environment would also reach the sanitized programs that tests link.

#define OPTIONS "exitcode=99:log_path='" FINDINGS "'"

// The runtimes call these before they are ready to check anything.
#define DEFAULT_OPTIONS(sanitizer, text)                                                                               \
    const char *__##sanitizer##_default_options(void);                                                                 \
    __attribute__((no_sanitize("address", "thread", "undefined"))) const char *__##sanitizer##_default_options(void) { \
        return text;                                                                                                   \
    }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
DEFAULT_OPTIONS(asan, OPTIONS ":detect_leaks=0:handle_sigbus=0:allocator_may_return_null=1")
DEFAULT_OPTIONS(ubsan, OPTIONS ":print_stacktrace=1")
DEFAULT_OPTIONS(tsan, OPTIONS ":report_thread_leaks=0:atexit_sleep_ms=0")
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
