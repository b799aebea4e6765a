// An archive on disk, read into a list of members. Failures here end the run.
#pragma once

#include "archive_reader.h"
#include "input_file.h"
#include "member.h"

typedef struct {
    const char *path; // as the user gave it
    bool exists;
    InputFile file;

    // Empty until the members are read:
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

// Waits until no other xar is updating the archive. It need not exist.
Library library_lock(const char *path);

// Call it before trying again because another process came first. It exits at a limit.
void count_lost_race(const char *path);

// Leave this out if the new archive is to owe nothing to the old one.
void library_read_members(Library *library);

void library_unlock(const Library *library);

// Puts the members of each archive among `files` in its place. They keep the paths of their own files.
Members flatten_archives(Members files);
