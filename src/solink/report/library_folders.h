// What the search folders hold, for the messages that suggest a library.
#pragma once

#include "vector.h"

typedef struct {
    const char *path; // without links and "..", which compilers put in theirs; as given if it is relative
    TextList names;   // sorted
} LibraryFolder;

typedef VECTOR(LibraryFolder) LibraryFolders;

// Those that exist, each once, in order.
LibraryFolders list_library_folders(const TextList *paths);
