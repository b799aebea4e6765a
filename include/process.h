// The start and the end of a run.
#pragma once

#include "base.h"

// Names the program in messages, and sets up the signals: a file size limit or a shrinking input becomes an error.
void process_start(const char *program);

// Flushes standard output and exits: with status 0 unless that fails or an error was reported. With `detach`, a run
// that used much memory leaves its release, and that of a replaced output, to a child that nobody waits for.
_Noreturn void process_finish(bool detach);
