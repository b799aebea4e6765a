// An archive on disk, read into a list of members. Failures here end the run.
#pragma once

#include "archive_reader.h"
#include "input_file.h"
#include "member.h"

typedef struct {
    const char *path; // as the user gave it
    bool exists, is_mapped;
    Archive archive;
    Format format;
    Members members;

    // Only for a library that was locked:
    const char *target; // the file that symbolic links lead to
    bool is_stream;     // a device or a pipe, which is written but not read
    int descriptor;     // holds the lock, if the archive exists
    struct stat status;
} Library;

// The archive must exist.
Library library_read(const char *path);

// Waits until no other xar is updating the archive, and checks its front. It need not exist.
Library library_lock(const char *path);

// One of these follows: the new archive builds on the old one, or owes nothing to it.
void library_read_members(Library *library);
void library_forget_contents(Library *library);

void library_unlock(const Library *library);

// Puts the members of each archive among `files` in its place. They keep the paths of their own files.
Members flatten_archives(Members files);
