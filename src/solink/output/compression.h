// --compress-debug-sections. Sections are cut into shards of one size, so the output does not depend on the threads.
#pragma once

#include "layout/layout.h"

// Once addresses are final: relocates and compresses the debug sections. Each that shrinks gets `compressed`, and the
// sections from there on get new places in the file.
void compress_debug_sections(const Link *link, Layout *layout);
