// .dynstr: the names of the symbols, then the other strings that the loader reads.
//
// No string shares another's bytes, since CMake and Meson overwrite the run path in place at install.
#pragma once

#include "elf_format.h"
#include "link.h"

typedef struct DynamicStrings {
    uint32_t start; // of `text`, in .dynstr
    VECTOR(char) text;
    VECTOR(ElfDynamic) entries; // those of .dynamic that name a string
    uint32_t *sonames;          // by library: the offset of its name, if it is needed
} DynamicStrings;

DynamicStrings *plan_dynamic_strings(const Link *link);

// Returns the string's offset.
uint32_t add_dynamic_string(DynamicStrings *strings, const char *text);
