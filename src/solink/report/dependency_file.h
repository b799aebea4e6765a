// --dependency-file: every file that the link read, as a rule that both Make and Ninja understand.
#pragma once

#include "link.h"

#include <stdio.h>

void write_dependency_file(const Link *link, FILE *out);
