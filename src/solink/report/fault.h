// A fault that spoils part of the output. It is an error, unless --noinhibit-exec asks for the output anyway.
#pragma once

#include "diag.h"
#include "link.h"

static inline void report_fault(const Link *link, const char *text) {
    if (link->options->keep_going)
        diag_warning("%s", text);
    else
        diag_error("%s", text);
}
