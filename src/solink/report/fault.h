// A fault that spoils part of the output. It is an error, unless --noinhibit-exec asks for the output anyway.
#pragma once

#include "diag.h"
#include "link.h"

// How many messages of one kind get source lines and hints, which are slow to find.
enum { DETAILED_MESSAGES = 20 };

static inline void report_fault(const Link *link, const char *text) {
    if (link->options->keep_going)
        diag_warning("%s", text);
    else
        diag_error("%s", text);
}
