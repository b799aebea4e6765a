// x. Nothing is written outside the target folder: no symbolic link is followed, and a name that would lead out is
// cut to its last part. Each file appears whole or not at all.
#pragma once

#include "member.h"

void extract_members(const Options *options, Members members);
