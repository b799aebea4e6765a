// -M: runs the MRI script on standard input. A script with a syntax error does nothing; a command that fails ends it.
#pragma once

#include "options.h"

void run_mri_script(const Options *options);
