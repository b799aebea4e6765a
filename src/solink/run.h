// `solink --run COMMAND...`: any build, with xar and solink in place of ar and ld.
//
// Most builds follow the environment that the command is given. CMake and rustc do not, so solink stands before them
// on PATH under their names, adds an argument, and passes on to the real program. No process stays behind: the exit
// status and the signals are the command's own.
#pragma once

// Returns only if the command line is that of a link.
void run_command_if_asked(int count, char **arguments);
