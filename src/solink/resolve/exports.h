// Which definitions the output exports, under which version, and which of them another module may replace.
#pragma once

#include "resolve/bindings.h"

// Version 1 is the output itself; its named versions follow.
enum { FIRST_NAMED_VERSION = 2 };

typedef struct Exports {
    VECTOR(VersionNode) versions; // the named ones that the output defines
    TextMap version_places;       // by name: its place in `versions`, from 1
    TextMap first_old_version;    // by NAME: the place of a NAME@VERSION in Resolution.versioned_definitions, from 1
    uint32_t *next_old_version;   // by that place less 1: the next of the same NAME
    uint16_t default_version;
    const PatternMatcher *version_script, *dynamic_list, *export_list;
} Exports;

const Exports *exports_prepare(const Link *link);

// Sets the version and flags of a global that an object defines. Returns whether the loader may bind the output's own
// uses of it elsewhere.
bool decide_export(const Link *link, const Exports *exports, Binding *binding);

// What it means if an object uses this undefined name, and not weakly.
ReportLevel undefined_report_level(const Link *link, uint32_t name);
