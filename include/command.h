// Asks another program a question. No shell is involved, so the arguments may hold any text.
#pragma once

#include "base.h"

// Runs arguments[0], found on the PATH, and collects what it writes to `stream`, its standard output or error; the
// other is dropped. It reads `input` as a file. `arguments` ends in NULL. Any thread may call this.
Error command_output(const char *const *arguments, Bytes input, int stream, const char **output);
