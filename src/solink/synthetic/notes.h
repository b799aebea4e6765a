// Small sections that describe the output: its notes, its interpreter, and who linked it.
#pragma once

#include "link.h"

enum { GNU_NOTE_HEADER_SIZE = 16 }; // three words, and an owner of three letters

// Returns the place of the note's contents.
uint8_t *write_note_header(uint8_t *note, const char owner[4], uint32_t type, size_t size);
