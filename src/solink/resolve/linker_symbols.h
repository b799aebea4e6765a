// Symbols that no object defines: the bounds of sections and segments, and the assignments of options and scripts.
#pragma once

#include "resolve/resolution.h"
#include "scan/sections.h"

typedef enum {
    AT_START_OF_OUTPUT,
    AT_END_OF_OUTPUT,
    AT_IMAGE_START,
    AT_CODE_END,
    AT_DATA_END, // of what the file holds, which is where the zeros start
    AT_IMAGE_END,
    AT_TLS_MODULE_BASE,
    AT_GLOBAL_POINTER,
    AT_EXPRESSION,
} Landmark;

typedef enum {
    WHEN_USED,
    IN_PROGRAMS,  // whether used or not
    WHEN_DYNAMIC, // start-up code takes a null _DYNAMIC to mean a static program
    WHEN_NOT_PIC, // otherwise the loader applies these relocations, and start-up code must not
    WHEN_FRAME_HEADER,
} Condition;

typedef struct StandardSymbol {
    char name[24];
    uint8_t landmark, output, visibility, condition;
} StandardSymbol;

typedef struct LinkerSymbol {
    SymbolEntry entry;
    Landmark landmark;
    uint32_t output;
    const Assignment *assignment;
    IdList history;          // in the last assignment to a name: the places in `list` of all of them
    const char *anchor_name; // the symbol that an assignment moves with; NULL if it is absolute
    uint8_t type;
    InputSection anchor; // empty; it takes the symbol's address and output section when those are known
} LinkerSymbol;

typedef struct LinkerSymbols {
    VECTOR(LinkerSymbol) list; // the assignments last, in their order
    IdList places[2];          // in `list`, by SymbolEntry.index less 1: for the options' object, and for the last
    IdList assignments;        // their places in `list`, each after those that it uses
    bool has_got_base, has_global_pointer;
} LinkerSymbols;

// Defines in `resolution` those that something uses and nothing else defines.
LinkerSymbols *provide_linker_symbols(const Link *link, Resolution *resolution, InternTable *names);

// `entry` is a definition in one of the two objects that the linker makes up.
static inline LinkerSymbol *linker_symbol_at(const LinkerSymbols *symbols, SymbolEntry entry) {
    return &symbols->list.items[symbols->places[entry.unit != OPTIONS_OBJECT].items[entry.index - 1]];
}

// Whether the linker might define this name.
bool is_linker_symbol(const char *name, const Target *target);
// Those of them that do not depend on the sections.
TextList standard_linker_symbols(const Target *target);

// Whether a PROVIDE takes effect, given what is used and defined so far, unless an earlier one for the name does.
bool is_to_be_provided(const Resolution *resolution, const Assignment *assignment);

// Whether a section of this name has __start_ and __stop_ symbols.
bool is_c_identifier(const char *name);
