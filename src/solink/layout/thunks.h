// Thunks: a few instructions that the linker adds, because a branch falls short or a processor has a fault.
//
// They lie in islands, which are members of the executable output sections, spaced so that every instruction can
// branch to one. An output that needs no thunk has no islands. A thunk is never taken away again, so repeating the
// layout until none is added comes to an end. The target supplies the instructions, in its ThunkRules.
#pragma once

#include "layout/layout.h"
#include "synthetic/symbol_span.h"

typedef enum {
    THUNK_FAR_JUMP, // reaches a symbol at any distance, through a register
    THUNK_LANDING,  // near a symbol that may not be reached through a register
    THUNK_DETOUR,   // one instruction, moved out of its section, and a branch back
} ThunkKind;

// Equal bytes mean the same thunk.
typedef struct {
    uint32_t kind; // a ThunkKind
    uint32_t symbol;
    int64_t offset;              // from the symbol, or of the instruction in `section`
    const InputSection *section; // these two are for a detour
    const ElfRela *relocation;   // of the instruction, or NULL
} Thunk;

typedef struct {
    uint64_t user; // the address that the thunk must be near
    Thunk thunk;
} ThunkRequest;

typedef struct ThunkRequests {
    ThunkRequest *items;
    size_t count, capacity;
} ThunkRequests;

typedef struct Island {
    InputSection section;
    bool is_last;                 // in its output section
    VECTOR(const Thunk *) thunks; // in the order of their addresses
    VECTOR(const Thunk *) requested;
    InternTable numbers;
} Island;

typedef struct Thunks {
    VECTOR(Island *) islands; // by address
    uint64_t *detoured;       // the addresses of the instructions that take a detour, sorted
    uint64_t *detours;        // for each, that of its thunk; 0 for a repeat
    size_t detour_count;
    size_t count;
    SymbolSpan symbols; // what they add to the symbol table
} Thunks;

// Both return whether a thunk was added, after which the layout must be repeated. The first needs the addresses of
// the sections, and the second those of the symbols too.
bool add_detours(const Link *link, Layout *layout);
bool add_far_jumps(const Link *link, Layout *layout);

// Where a branch to the symbol goes: to its PLT entry if it has one.
uint64_t branch_destination(const Link *link, uint32_t symbol, int64_t addend);

// The address of the thunk that serves code at `address`, or 0 if there is none.
uint64_t find_thunk(const Link *link, uint64_t address, const Thunk *thunk);

static inline uint64_t detoured_address(const Thunk *detour) {
    return detour->section->address + (uint64_t)detour->offset;
}
