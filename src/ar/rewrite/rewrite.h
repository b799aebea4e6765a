// Changes the objects among an archive's members.
#pragma once

#include "member.h"
#include "object.h"

typedef void ObjectChange(Object *object, const void *context);

// Applies `change` to each loaded member that is an object, in parallel. Exits with an error that starts "cannot VERB"
// if one of them cannot be rewritten.
void rewrite_members(Members members, const char *verb, ObjectChange *change, const void *context);
