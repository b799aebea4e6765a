// A library's interface: all that a program which links against it comes to depend on.
// docs/interface.md describes the file that holds one. Every later release must read the files of this one.
#pragma once

#include "link.h"
#include "report/document.h"

typedef enum { EXPORT_FUNCTION, EXPORT_DATA, EXPORT_TLS, EXPORT_UNTYPED, EXPORT_KIND_COUNT } ExportKind;

typedef struct {
    Str name;
    const char *version; // empty if it has none
    bool is_old_version; // NAME@VERSION: only programs that were linked earlier reach it
    ExportKind kind;
    uint64_t size; // 0 unless the kind has one
} Export;

typedef struct {
    const Export *items;
    size_t count;
} ExportRun;

// The lists are sorted.
typedef struct {
    const char *soname; // empty if there is none
    TextList needed, versions;
    TextList expected; // what it uses and none of its libraries defines, so that a program must export it
    VECTOR(Export) exports;
} Interface;

// interface.c
Interface interface_of_link(const Link *link);
void interface_sort(Interface *interface);
bool interfaces_equal(const Interface *a, const Interface *b);
ExportKind export_kind_of(unsigned symbol_type);
const char *export_kind_name(ExportKind kind);

// The exports of one name, in all its versions.
ExportRun interface_find(const Interface *interface, Str name);

static inline bool has_size(ExportKind kind) {
    return kind == EXPORT_DATA || kind == EXPORT_TLS;
}

// What stands between an export's name and its version.
static inline const char *version_marker(const Export *export) {
    return !*export->version ? "" : export->is_old_version ? "@" : "@@";
}

// file.c
void interface_write(const Interface *interface, Document *document);
Error interface_read(const char *path, Interface *interface); // the cause names the file

bool may_hold_interface(const char *path); // false if the file holds something else, not even a damaged one

// check.c: reports an error if programs that were linked against the interface in the file would break.
void interface_check(const Link *link, const Interface *current, const char *path);
