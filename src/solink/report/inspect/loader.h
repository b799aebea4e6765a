// What glibc's loader would do with a file, worked out without running anything: which libraries it would load, from
// where, and what it would then fail to find.
#pragma once

#include "report/inspect/module.h"

#include <sys/types.h>

typedef struct {
    const char *name; // as its first user spells it
    const char *path; // NULL if it is not found
    Error error;      // why the file at `path` cannot be loaded
    uint32_t user;    // the place of the first module that needs it
    Module module;
    dev_t device;
    ino_t inode;
} Loaded;

typedef struct {
    const char *name;    // NULL if the version as a whole is missing
    const char *version; // may be NULL for a symbol
    const char *library; // that lacks the version; NULL for a symbol
    const char *user;
} Missing;

typedef VECTOR(ModuleSymbol) ModuleSymbols;

typedef struct {
    VECTOR(Loaded *) modules; // in the order of the symbol search; the first is the file itself
    TextMap places;           // by every name that a module is known by: its place, from 1
    VECTOR(Missing) missing;
} Process;

// loader.c
Process load_process(const Options *options, const char *path, const Module *module);

// lookup.c: fills in `missing`, and lists the first module's imports, each with its library.
void look_up_imports(Process *process, ModuleSymbols *own_imports);

static inline bool is_usable(const Loaded *loaded) {
    return loaded->path && !loaded->error;
}
