// Finds the files that -l, scripts and DT_NEEDED name, in the order in which GNU ld looks.
#pragma once

#include "input/unit.h"
#include "input_file.h"

// The -L folders and then the system's, with the sysroot applied.
TextList search_folders(const Options *options, const Target *target);

// An absolute path with the sysroot before it; any other as it is.
const char *in_sysroot(const Options *options, const char *path);

const char *folder_of(const char *path);

// An archive is judged by its first member. This gives that, or else `bytes`. A thin archive needs its `path`.
Bytes first_object(const char *path, Bytes bytes);

bool is_for_another_machine(Bytes bytes, const Target *target);

// Looks for -lNAME. Files for another machine are passed over.
bool search_library(const TextList *folders, const Target *target, const InputSpec *spec, InputFile *file);

// Opens a file that a script or -T names: beside the script, in the current folder, or in the search folders.
Error search_named_file(const Options *options, const TextList *folders, const InputSpec *spec, InputFile *file);

// Looks for a library that `user` needs, as the loader would, with -rpath-link and -rpath first.
bool search_dependency(const Options *options, const Target *target, const Unit *user, const char *name,
                       InputFile *file);
