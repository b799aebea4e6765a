// cmocka, and the few words that every unit test uses.
#pragma once

#include "base.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void assert_ok(Error error) {
    if (error)
        fail_msg("unexpected error: %s", error);
}

static inline void assert_error(Error error, const char *fragment) {
    if (!error || !strstr(error, fragment))
        fail_msg("expected an error about \"%s\", but got: %s", fragment, error ? error : "none");
}
