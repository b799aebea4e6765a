// The start and the end of a run, however it ends: by success, an error or a signal.
#pragma once

#include "base.h"

#include <signal.h>

// Names the program in messages, and sets up the signals: a file size limit or a shrinking input becomes an error.
void process_start(const char *program);

// Flushes standard output and exits: with status 0 unless that fails or an error was reported. With `detach`, a run
// that used much memory leaves its release, and that of a replaced output, to a child that nobody waits for.
_Noreturn void process_finish(bool detach);

// Keeps a descriptor open until the very end, because closing it frees a file.
void process_release_last(int descriptor);

// From now on, a fault in this file mapping ends the run with the error "PATH: CAUSE". False if the process has
// so many mappings that it should make no more.
bool process_watch_mapping(Bytes mapping, const char *path, const char *cause);

// Between these two calls, no signal that can be caught ends the run. One thread at a time gets in.
void process_defer_signals(sigset_t *saved);
void process_allow_signals(const sigset_t *saved);

// A file to remove if the run ends while `name` is set. Change it only while signals are deferred.
typedef struct Temporary {
    int folder;
    const char *name;
    bool is_folder; // it goes with the files in it
    struct Temporary *next;
} Temporary;

// Call it while signals are deferred. `temporary` must last until the process ends.
void process_add_temporary(Temporary *temporary);
