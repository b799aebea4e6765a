// All that --inspect learns of one file. text.c and json.c only present it.
#pragma once

#include "json.h"
#include "report/inspect/loader.h"

typedef enum { SIZE_CODE, SIZE_READ_ONLY, SIZE_DATA, SIZE_ZEROED, SIZE_DEBUG, SIZE_CLASS_COUNT } SizeClass;

typedef struct {
    const char *name;
    uint64_t size; // in an archive, the sum over the members
} SectionSize;

typedef struct {
    const char *name;
    uint64_t size;
    bool is_read; // false if it is not ELF, or holds only a compiler's intermediate form
} MemberSize;

typedef struct {
    const char *key;   // in JSON
    const char *title; // in the summary
    bool is_present;
} Protection;

typedef VECTOR(Protection) Protections;
typedef VECTOR(const Module *) Modules;

typedef struct {
    const char *path;
    FileKind kind;
    bool is_thin;
    uint64_t file_size;
    const char *machine;  // NULL for an archive without ELF members
    const Module *module; // an empty one for an archive
    const char *build_id; // in hexadecimal, or NULL
    VECTOR(MemberSize) members;
    VECTOR(SectionSize) sections;
    uint64_t sizes[SIZE_CLASS_COUNT];
    ModuleSymbols exports, imports; // sorted if they are to be listed
    Process process;                // empty unless it is a library or a dynamic program
    const char *glibc;              // the newest release that it requires, or NULL
    const char *glibc_reason;       // a symbol or version that does
    Protections protections;        // those that apply to its kind and machine
} Findings;

// findings.c. The cause does not name the file.
Error examine_file(const Options *options, const char *path, Findings *findings);
const char *kind_name(FileKind kind);

// hardening.c: `modules` is the file, or the members of an archive.
Protections find_protections(Modules modules);

// text.c and json.c
void print_findings(const Options *options, const Findings *findings);
void write_findings(Json *json, const Findings *findings);
