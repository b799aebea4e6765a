// Writes the output file, and puts it in place unless there has been an error.
#pragma once

#include "link.h"

void write_output(const Link *link);
