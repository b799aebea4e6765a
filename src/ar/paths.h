// Paths of the members of thin archives.
#pragma once

#include "member.h"

// An absolute path without links or dots. Whatever part of it no longer exists is taken as written.
const char *canonical_path(const char *path);

// Gives a link to each member that lacks one: its path from the archive's folder, unless it is absolute.
void link_thin_members(const char *archive_path, Members members);
