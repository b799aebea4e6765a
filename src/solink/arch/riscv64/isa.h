// The name of an instruction set, such as "rv64i2p1_m2p0_zicsr2p0": a base and extensions, each with its version.
#pragma once

#include "vector.h"

typedef struct {
    Str name;
    uint32_t major, minor;
    bool has_version;
} Extension;

// A zeroed one is empty.
typedef VECTOR(Extension) Isa;

// Adds what `text` names. Of two versions of an extension, the later stays.
Error isa_add(Isa *isa, const char *text);

// In the canonical order; empty if the set is.
const char *isa_name(Isa *isa);
