// The files that the output was made from. One may stand more than once.
// Response files are not among them: Ninja deletes those after the link, which would then never be up to date.
#pragma once

#include "link.h"

TextList list_files_read(const Link *link);
