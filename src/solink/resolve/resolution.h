// Resolution: which units join the link, and which definition each name gets.
//
// It walks the inputs from left to right, as GNU ld does, since the order decides which archive members and libraries
// are used. The walk is serial, but it reads only name numbers: all work on strings and files is parallel. It reports
// nothing but faults in files, so it can be run again on a longer list of inputs.
#pragma once

#include "input/inputs.h"

// A definition replaces one of a lower rank.
typedef enum { RANK_UNDEFINED, RANK_LIBRARY, RANK_WEAK, RANK_COMMON, RANK_STRONG, RANK_ASSIGNED } Rank;

enum {
    SYMBOL_MENTIONED = 1 << 0,           // by an object, so `user` is set
    SYMBOL_USED_STRONGLY = 1 << 1,       // by an object
    SYMBOL_WANTED = 1 << 2,              // an archive member is fetched for it while it is undefined
    SYMBOL_USED_BY_LIBRARY = 1 << 3,     // weakly or not
    SYMBOL_REQUIRED_BY_LIBRARY = 1 << 4, // not weakly
    SYMBOL_IN_LIBRARY = 1 << 5,          // some library defines it, in any version, whether or not that one won
    SYMBOL_IN_DEPENDENCY = 1 << 6,       // so does one that was loaded only because another needs it
    SYMBOL_HAS_OLD_VERSION = 1 << 7,     // an object defines NAME@VERSION too
    SYMBOL_USED_BY_OBJECT = 1 << 8,      // weakly or not
    SYMBOL_USED_BY_ASSIGNMENT = 1 << 9,
    SYMBOL_PROVIDED = 1 << 10, // a PROVIDE has taken effect, so only an object that joins anyway can still define it
    SYMBOL_SHARED_WITH_LIBRARY = 1 << 12, // a library has it under its plain name, so a program's must be exported
    SYMBOL_HAS_VERSIONED_USE = 1 << 13,   // an object uses NAME@VERSION
    SYMBOL_LINKER_PROVIDES = 1 << 14,     // if nothing else does
    SYMBOL_MAY_STAY_UNDEFINED = 1 << 15,
};

// An entry in the symbol table of an object, or of a library.
typedef struct {
    uint32_t unit; // its place in Resolution.objects or Resolution.libraries
    uint32_t index;
} SymbolEntry;

typedef struct {
    SymbolEntry definition; // in a library if the rank is RANK_LIBRARY
    SymbolEntry user;       // the first mention by an object
    uint32_t redirect;      // the name that uses of this one stand for (--wrap, a default version), or 0
    uint16_t flags;
    uint8_t rank : 4;
    uint8_t visibility : 4; // the strictest that any object gave it
    uint8_t common_alignment_log2;
} Symbol;

typedef struct {
    uint32_t object, group;
} GroupWinner;

typedef struct {
    Unit *unit;
    uint32_t fetched_for; // the name that brought it out of its archive, or 0
    bool is_second_try;   // its archive stands before the object that needs it
    uint32_t *lost_to;    // by Mention.group: 0 if the group is kept, or its place in group_winners, from 1
    uint32_t libraries_before;
} LinkedObject;

typedef enum {
    LIBRARY_UNUSED,     // under --as-needed; its symbols took no part
    LIBRARY_NEEDED,     // it gets a DT_NEEDED entry
    LIBRARY_DEPENDENCY, // loaded because another library needs it
} LibraryState;

typedef struct {
    Unit *unit;
    LibraryState state;
    uint32_t needed_for; // under --as-needed, the name that made it needed
    bool copies_dependencies;
    uint32_t step; // its place among the inputs; past them all for a dependency
} LinkedLibrary;

// Two definitions of one name, of which at least one is common, or both are strong.
typedef struct {
    uint32_t name;
    SymbolEntry first, second;
    bool is_duplicate;
} Clash;

typedef struct {
    const Unit *user;
    const char *name;
} MissingDependency;

typedef struct Resolution {
    const InternTable *names;
    Symbol *symbols; // by name number
    uint32_t symbol_limit;

    // In the order in which they joined, which is the order of the output. The first holds the symbols of options and
    // scripts, and the last those that the linker provides.
    VECTOR(LinkedObject) objects;
    uint32_t first_operand; // among the symbols of the first object: from here on, expressions use them
    VECTOR(LinkedLibrary) libraries;
    IdList needed; // places in `libraries`, in the order of DT_NEEDED
    VECTOR(GroupWinner) group_winners;
    VECTOR(SymbolEntry) versioned_definitions;
    VECTOR(Clash) clashes;
    VECTOR(MissingDependency) missing_dependencies;
    uint64_t *library_common_sizes; // by name, for a common symbol: its size in libraries; NULL if there are no commons
    bool is_dynamic;                // the output has a dynamic section
} Resolution;

enum { OPTIONS_OBJECT = 0 };

Resolution *resolve(Inputs *inputs, const Options *options);

// Enters the symbols of the last object, which are not known until the sections are.
void resolve_linker_symbols(Resolution *resolution, InternTable *names, const Options *options);

static inline const Unit *object_unit(const Resolution *resolution, size_t object) {
    return resolution->objects.items[object].unit;
}

static inline const ElfSymbol *entry_symbol(const Resolution *resolution, SymbolEntry entry) {
    return &object_unit(resolution, entry.unit)->symbols.items[entry.index];
}

static inline bool is_defined_here(const Symbol *symbol) {
    return symbol->rank > RANK_LIBRARY;
}

static inline const Unit *defining_unit(const Resolution *resolution, const Symbol *symbol) {
    uint32_t unit = symbol->definition.unit;
    return symbol->rank == RANK_LIBRARY ? resolution->libraries.items[unit].unit : object_unit(resolution, unit);
}

static inline Str name_text(const Resolution *resolution, uint32_t name) {
    return resolution->names->strings[name];
}

// NULL if no unit mentions the name.
static inline const Symbol *find_symbol(const Resolution *resolution, const char *text) {
    uint32_t name = intern_find(resolution->names, str_of(text));
    return name != NOT_INTERNED && name < resolution->symbol_limit ? &resolution->symbols[name] : NULL;
}

// Likewise for a name in an expression, to which --wrap applies.
static inline const Symbol *find_operand(const Resolution *resolution, const char *text) {
    const Symbol *symbol = find_symbol(resolution, text);
    return symbol && symbol->redirect ? &resolution->symbols[symbol->redirect] : symbol;
}

// The name that an object's mention ends up with.
static inline uint32_t resolved_name(const Resolution *resolution, const Mention *mention) {
    uint32_t redirect = resolution->symbols[mention->name].redirect;
    return UNLIKELY(redirect != 0) && mention->role <= ROLE_USES_WEAKLY ? redirect : mention->name;
}
