// Who asked for each name. Resolution records only the name for which a member or a library joined; the reports that
// explain a link work out the rest here, so that an ordinary link pays nothing.
#pragma once

#include "resolve/resolution.h"

#define NO_OBJECT UINT32_MAX

typedef struct {
    const Unit *unit; // NULL if nothing asked
    uint32_t object;  // its place in Resolution.objects, or NO_OBJECT for a library
    uint32_t symbol;  // the index in its symbol table
} Request;

typedef struct {
    const Resolution *resolution;
    SymbolEntry *by_object, *by_library; // by name: the first use that is not weak; the unit counts from 1
} Requests;

// The link as it was resolved from the user's files, before LTO put one nameless object in the place of many.
static inline Link link_before_lto(const Link *link) {
    Link earlier = *link;
    earlier.resolution = link->resolution_before_lto ? link->resolution_before_lto : link->resolution;
    return earlier;
}

Requests find_requests(const Resolution *resolution);

// The first object before `limit` that uses the name, not weakly; or else the first such library.
Request first_request(const Requests *requests, uint32_t name, uint32_t limit);
