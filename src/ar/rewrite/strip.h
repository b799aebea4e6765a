// --strip-debug.
#pragma once

#include "rewrite.h"

void drop_debug_sections(Object *object);

// Members that are no objects, or have no debug sections, stay as they are.
void strip_members(Members members);
