// --compress-debug-sections with -r. Relocations go on counting in the plain contents, so nothing else changes.
#pragma once

#include "elf_writer.h"
#include "options/options.h"

// Writes the output, given all of it in plain form.
void write_packed_object(const Options *options, const ElfImage *image, const uint8_t *plain);
