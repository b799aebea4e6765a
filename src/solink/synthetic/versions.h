// Symbol versions: those that the output defines (.gnu.version_d), those that it needs of each library
// (.gnu.version_r), and which one each dynamic symbol has (.gnu.version).
#pragma once

#include "synthetic/dynamic_strings.h"

typedef struct {
    VECTOR(uint8_t) bytes;
    uint32_t count;
} VersionTable;

typedef struct Versions {
    VersionTable definitions, needs;
    uint16_t **indexes; // by library, then by its own index of the version: the output's index
} Versions;

Versions *plan_versions(const Link *link, DynamicStrings *strings);
