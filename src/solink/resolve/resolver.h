// The state of the walk over the inputs, shared by the files of this folder.
#pragma once

#include "resolve/resolution.h"

typedef struct {
    bool *is_fetched;    // by member
    size_t wanted_count; // the length of Resolver.wanted when the last visit ended
} ArchiveProgress;

typedef struct {
    uint32_t archive, member; // the archive's number, from 1
} Provider;

typedef struct {
    const Options *options;
    Inputs *inputs;
    InternTable *names;
    Resolution *result;

    // By name number, like the symbols.
    uint32_t *group_winner; // its place in group_winners, from 1
    uint32_t *first_entry;  // in the archive that is being visited; stale otherwise
    Provider *providers;    // a member that defines it, for reading ahead; NULL until first needed
    uint32_t provider_limit;

    IdList wanted;          // each name, when it became one that an archive member may be fetched for
    size_t read_ahead_from; // in `wanted`
    IdList versioned_uses;  // names of the form NAME@VERSION
    ArchiveProgress *archives;
    bool is_second_try;
} Resolver;

// symbols.c: the rules by which one mention meets the others.
void resolver_make_room(Resolver *resolver);
void resolver_add_object(Resolver *resolver, Unit *unit, uint32_t fetched_for);
void resolver_enter_object(Resolver *resolver, uint32_t object);
void resolver_enter_library(Resolver *resolver, uint32_t library);

// Whether a library's definition would replace what the symbol has now.
bool library_definition_wins(const Symbol *symbol, const Unit *library, uint32_t index);

// Whether the symbol is undefined, and the link would fail for it.
bool resolver_would_fail(const Resolver *resolver, const Symbol *symbol);

// archives.c
void resolver_visit_archive(Resolver *resolver, LazyArchive *archive);

// libraries.c
void resolver_visit_library(Resolver *resolver, Unit *unit, InputFlags flags);
void resolver_bind_versioned_uses(Resolver *resolver);
void resolver_load_dependencies(Resolver *resolver);
