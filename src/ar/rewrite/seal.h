// --exports: gives a static library an interface.
//
// A local symbol cannot be reached from another member, so what the version script makes local stays global, but is
// hidden and renamed in every member: NAME.sealed.NUMBER, where the number is a hash of all the members and of the
// sealed names. Demanglers read that suffix as the mark of a clone.
#pragma once

#include "library.h"

void seal_members(const char *script_path, bool strips_debug, Members members);

// The index shows it.
bool is_sealed(const Library *library);

// For a sealed library: exits with an error if one of the files is an object, which would not know the new names.
void refuse_unsealed_objects(const Library *library, Members files);
