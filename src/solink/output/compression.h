// --compress-debug-sections, for a program or a shared library.
#pragma once

#include "layout/layout.h"

// Once addresses are final: relocates and compresses the debug sections. Each that shrinks gets `compressed`, and the
// sections from there on get new places in the file.
void compress_debug_sections(const Link *link, Layout *layout);
