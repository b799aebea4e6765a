// Source lines from an object's debug information, through libdw, which is loaded at the first call.
// (addr2line 2.40 names the wrong file for code from a header in DWARF 5.)
#pragma once

#include "report/site.h"

// "PATH:LINE"; NULL without libdw or debug information. `variable` is the symbol that covers a site in data, or NULL.
// Any thread may call it.
const char *find_source_line(Site site, const char *variable);
