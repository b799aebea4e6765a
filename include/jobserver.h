// GNU Make's jobserver: a pipe with a byte in it for each job that may still start. Under it, each thread past the
// first needs such a token. Tokens are never waited for, and go back when the run ends, unless SIGKILL ends it.
#pragma once

// Reads MAKEFLAGS. Call it before any file is opened: Make also names descriptors that it has closed, whose numbers
// would by then be in other use.
void jobserver_find(void);

// How many of `wanted` extra threads may start: all of them if no jobserver can be reached. Call it once.
unsigned jobserver_take(unsigned wanted);

// A signal handler may call it.
void jobserver_give_back(void);
