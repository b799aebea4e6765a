// What --help and --version print. Build systems choose their flags by these texts.
#pragma once

#include "options/option_table.h"

void print_help(void);
void print_version(VersionStyle style);
