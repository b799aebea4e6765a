// --exports: gives a static library an interface.
//
// A local symbol cannot be reached from another member, so what the version script makes local stays global, but is
// hidden and renamed in every member: NAME.sealed.NUMBER, where the number is a hash of all the members and of the
// sealed names. Demanglers read that suffix as the mark of a clone.
#pragma once

#include "library.h"

void seal_members(const char *script_path, bool strips_debug, Members members);

// Exits with an error if the library is sealed and one of the files is an object, which would not know the new names.
void check_seal_is_kept(const Library *library, Members files);
