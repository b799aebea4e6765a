// -Map and -M: why each member and library joined the link, what was dropped, and where the rest went.
// The headings and columns are GNU ld's, which tools that read maps expect.
#pragma once

#include "link.h"
#include "report/document.h"

void write_map(const Link *link, Document *document);
