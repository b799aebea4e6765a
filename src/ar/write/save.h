// Puts a new version of an archive in the place of a locked one. Failures end the run, and leave the old archive.
#pragma once

#include "library.h"

// Writes the archive; or, if it would come out as it is, only advances its modification time. False if the archive
// did not exist when it was locked and another process has created it since: the update must then start again.
bool save_library(const Options *options, const Library *library, bool is_thin, Members members);

void touch_library(const Library *library);
