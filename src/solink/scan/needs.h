// The relocation scan: what each symbol needs made for it, and which places the loader must patch.
//
// The policy lives here once, for every machine. A target only says what each relocation type asks for.
#pragma once

#include "resolve/bindings.h"

enum {
    NEEDS_GOT = 1 << 0, // the first four take GOT slots, in this order
    NEEDS_TLS_OFFSET = 1 << 1,
    NEEDS_TLS_PAIR = 1 << 2,
    NEEDS_TLS_DESCRIPTOR = 1 << 3,
    NEEDS_PLT = 1 << 4,
    NEEDS_CANONICAL_PLT = 1 << 5, // its PLT entry stands as its address, for every module
    NEEDS_COPY = 1 << 6,          // the program holds the library's variable
    NEEDS_MENTION = 1 << 7,       // live code uses it; recorded for imports, and absolute symbols that are called
};

// Words that the loader writes in one way, each described by a relocation. Tables of pointers make long runs.
typedef struct {
    const InputSection *section; // NULL for the GOT
    const ElfRela *items;
    uint32_t count;
    uint32_t kind; // a DynamicKind
} SiteRun;

typedef struct {
    VECTOR(SiteRun) runs;
    const uint32_t *ids; // of an object's symbols; NULL if the linker made the relocations, which then hold ids
    uint32_t count, relative_count, ifunc_count;
} DynamicSites;

typedef struct {
    bool tls_module; // a GOT pair for the output's own TLS block
    bool got_base;
    bool static_tls;
    bool text_relocations;
} OutputNeeds;

typedef struct Needs {
    _Atomic uint8_t *of_symbol; // by id
    IdList needy;               // the ids that have any, in order
    DynamicSites *sites;        // by object
    OutputNeeds output;
    bool may_bypass_got;
} Needs;

Needs *scan_relocations(const Link *link);

static inline unsigned needs_of(const Needs *needs, uint32_t id) {
    return atomic_load_explicit(&needs->of_symbol[id], memory_order_relaxed);
}

// Adds a word that no input describes.
void add_made_site(DynamicSites *sites, const InputSection *section, uint64_t offset, uint32_t id, DynamicKind kind);

static inline uint32_t site_symbol(const DynamicSites *sites, const ElfRela *site) {
    return sites->ids ? sites->ids[site->symbol] : site->symbol;
}

// In a program, TLS is at a known distance from the thread pointer, so the code that asks the loader can be rewritten.
static inline bool relaxes_tls(const Link *link) {
    return link->options->kind != OUTPUT_SHARED;
}

static inline bool relaxes_tls_calls(const Link *link) {
    return relaxes_tls(link) && link->target->relaxes_tls_calls;
}
