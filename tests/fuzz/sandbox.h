// Runs a program many times in one process, and confines it to the current folder.
//
// After each run the program's memory and descriptors are released, and its variables are as they were at the start.
// A run that allocates or writes far more than its input can justify is a finding.
#pragma once

#include "base.h"

#include <sys/types.h>

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// The program's own main.
int program_main(int count, char **arguments);

// Calls `job`, which may exit.
void sandbox_call(void (*job)(const char *), const char *argument);

// Runs the program. Spaces separate the words of `command`.
void sandbox_run(const char *command);

// The same, but an attempt to write outside `folder` is a finding.
void sandbox_run_within(const char *command, const char *folder);

void sandbox_put_file(const char *name, Bytes contents);

_Noreturn void sandbox_report(const char *finding);

// What sandboxed.h puts in the place of the C library's functions.
_Noreturn void sandbox_exit(int status);
void *sandbox_calloc(size_t count, size_t size);
void sandbox_free(void *block);
int sandbox_openat(int folder, const char *path, int flags, ...);
int sandbox_fallocate(off_t size);
int sandbox_mkdirat(int folder, const char *path, mode_t mode);
int sandbox_linkat(int from, const char *old, int to, const char *name, int flags);
int sandbox_renameat2(int from, const char *old, int to, const char *name, unsigned flags);
