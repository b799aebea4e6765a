// Messages to the user, on standard error: "PROGRAM: error: TEXT".
//
// A message raised inside parallel_for is held until the loop ends, and printed in the order of the tasks, so what
// the user reads does not depend on the threads. Errors do not stop the program until diag_checkpoint.
#pragma once

#include "base.h"

// Starts a line of a message that says what to do.
#define DIAG_FIX "\n  fix: "

typedef enum { COLOUR_ON_TERMINAL, COLOUR_NEVER, COLOUR_ALWAYS } ColourRule;

typedef struct {
    const char *program;
    bool warnings_are_errors;
    bool hide_warnings;
    ColourRule colour;
    unsigned error_limit; // errors past this many are counted but not shown; 0 shows all
} DiagSettings;

// Set before any thread starts.
extern DiagSettings diag_settings;

void diag_note(const char *format, ...) PRINTF_LIKE(1, 2) COLD;
void diag_warning(const char *format, ...) PRINTF_LIKE(1, 2) COLD;
void diag_error(const char *format, ...) PRINTF_LIKE(1, 2) COLD;

// Prints at once and exits with status 1. It allocates nothing.
_Noreturn void diag_fatal(const char *format, ...) PRINTF_LIKE(1, 2) COLD;

// What errno stands for, in the form of an Error. It leaves errno alone.
Error system_error(void);

bool diag_failed(void);

// Exits with status 1 if there has been an error.
void diag_checkpoint(void);

// Prints the held messages. parallel_for calls it.
void diag_flush(void);
