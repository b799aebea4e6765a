// -b binary: any file as a data section, with _binary_PATH_start, _end and _size.
#pragma once

#include "arch/target.h"

// An ELF object that holds `contents`.
Bytes binary_as_object(const char *path, Bytes contents, const Target *target);
