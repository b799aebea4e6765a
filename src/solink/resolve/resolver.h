// The state of the walk over the inputs, shared by the files of this folder.
#pragma once

#include "input/internal_unit.h"
#include "resolve/queue.h"
#include "resolve/resolution.h"
#include "text_map.h"

typedef struct {
    bool *is_fetched; // by member
    Queue pending;    // of (pass, entry): the entries whose names have been wanted since the last visit
    IdList steps;     // where the inputs so far name it
} ArchiveProgress;

// An entry of an archive's index, in the list of all those for one name.
typedef struct {
    uint32_t archive, entry;
    uint32_t next; // its place in Resolver.providers, from 1; 0 at the end
} Provider;

// The numbers are places in Resolution.libraries, from 1.
typedef struct {
    TextMap by_soname[LIBRARY_DEPENDENCY + 1]; // one map for each LibraryState
    TextMap by_any_name;  // a library without a soname is known to its users by the name of its file
    TextMap dependencies; // a set: what the needed libraries need
} LibraryNames;

// Uses of the form NAME@VERSION. The counts say how much of each list has been matched against the others.
typedef struct {
    IdList names;
    TextMap offered;                 // by NAME@VERSION: its place in `definitions`, from 1
    VECTOR(SymbolEntry) definitions; // of the needed libraries
    size_t name_count, library_count, object_definition_count;
} VersionedUses;

// What expressions use. The maps are by name, and the places are in SymbolOptions.assignments, from 1.
typedef struct {
    SymbolListBuilder symbols; // of the options' object, which gains each use
    TextMap roles;             // how each is used so far
    TextMap first_provision;
    TextMap first_in_force; // of the unconditional assignments, and the provisions that have taken effect
    Queue agenda;           // places to look at again, from 0
} ScriptUses;

typedef struct {
    const Options *options;
    Inputs *inputs;
    InternTable *names;
    Resolution *result;

    uint32_t *group_winner; // by name number: its place in group_winners, from 1

    IdList wanted;           // each name, when it became one that an archive member may be fetched for
    size_t queued_count;     // how many of those the archives have been told of
    size_t read_ahead_count; // and how many have been read ahead for
    Provider *providers;
    uint32_t *first_provider; // by name number, below provider_limit
    atomic_bool *is_guessed;  // likewise: its provider has been read ahead
    uint32_t provider_limit;
    ArchiveProgress *archives;
    IdList woken;              // archives that have come to have pending entries
    const Unit *last_refused;  // a member that had nothing to offer, since which none has joined
    TextMap excluded_archives; // a set
    LibraryNames library_names;
    VersionedUses versioned_uses;
    ScriptUses script_uses;
    const PatternMatcher *version_script; // NULL until first needed
    bool has_commons;
    bool is_second_try;
} Resolver;

// symbols.c: the rules by which one mention meets the others.
void resolver_make_room(Resolver *resolver);
void resolver_add_object(Resolver *resolver, Unit *unit, uint32_t fetched_for);
void resolver_enter_object(Resolver *resolver, uint32_t object, uint32_t first_mention);
void resolver_enter_library(Resolver *resolver, uint32_t library);

void resolver_measure_library_commons(const Resolver *resolver);

// Whether a library's definition would replace what the symbol has now.
bool library_definition_wins(const Symbol *symbol, const Unit *library, uint32_t index);

// Whether the symbol is undefined, and the link would fail for it.
bool resolver_would_fail(const Resolver *resolver, const Symbol *symbol);

// archives.c
void resolver_list_providers(Resolver *resolver);
void resolver_queue_wanted(Resolver *resolver, const LazyArchive *current, uint64_t next_item);
void resolver_visit_archive(Resolver *resolver, LazyArchive *archive);

// walk.c
void resolver_walk(Resolver *resolver);
// Visits the archives and libraries among these steps again, in rounds, until none has more to add.
void resolver_revisit(Resolver *resolver, uint32_t first, uint32_t end);

// libraries.c
void resolver_visit_library(Resolver *resolver, const InputStep *step);
void resolver_load_dependencies(Resolver *resolver);
void list_needed_libraries(Resolution *result);

// script_uses.c
void resolver_list_assignments(Resolver *resolver);
void resolver_visit_assignment(Resolver *resolver, uint32_t place);
// Visits all assignments and assertions again, until they use nothing new. Returns whether anything changed.
bool resolver_settle_assignments(Resolver *resolver);

// versioned_uses.c
void resolver_note_versioned_use(Resolver *resolver, uint32_t name);
// Matches the uses and definitions that are new since the last call.
void resolver_bind_versioned_uses(Resolver *resolver);
// Makes NAME@VERSION and NAME one symbol where they have come to mean the same definition.
void resolver_merge_versioned_uses(const Resolver *resolver);
// The name NAME@VERSION, if an object uses it and this definition of a library or an object could serve; or 0.
uint32_t versioned_use_of(const Resolver *resolver, const Unit *unit, uint32_t index);
