// A slip on the command line must not let a report replace a file that matters.
#pragma once

#include "link.h"

// Exits if a report is named like the output, an input or another report, or would replace an object or a library.
void check_report_paths(const Link *link);
