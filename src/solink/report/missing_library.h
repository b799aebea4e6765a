#pragma once

#include "options/options.h"

// The error for a -l that no folder satisfies. `origin` says which script named it, or is empty.
void report_missing_library(const Options *options, const TextList *paths, const InputSpec *spec, const char *origin);
