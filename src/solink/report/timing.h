// --time-phases: where the time goes, and how much of it more cores cannot shorten.
#pragma once

// Starts the clock. Without this, the other calls do nothing.
void timing_start(void);

// Records the time since the last call.
void phase_done(const char *name);

void timing_print(void);
