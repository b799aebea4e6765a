// --inspect: what objects, archives, libraries and programs hold and need. The files are only read.
#pragma once

#include "options/options.h"

// A file that cannot be read is an error, and the others are still described.
void inspect_files(const Options *options);
