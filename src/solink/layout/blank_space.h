// One wrong size or alignment in a small object could ask for a file that fills the disk.
#pragma once

#include "link.h"

// Exits with an error if the file would be over 1 GiB larger than the contents of its inputs can explain. Zeroed data
// at the end of a segment, such as .bss, takes no room in the file, and so may have any size.
void check_blank_space(const Link *link, uint64_t file_size);
