// --cref: each global symbol that an object names, with the file that defines it and then the others that name it.
#pragma once

#include "link.h"
#include "report/document.h"

void write_cross_reference(const Link *link, Document *document);
