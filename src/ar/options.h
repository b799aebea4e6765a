// The command line of ar and of ranlib.
#pragma once

#include "archive_format.h"
#include "vector.h"

typedef enum {
    OPERATION_NONE,
    OPERATION_DELETE,
    OPERATION_MOVE,
    OPERATION_PRINT,
    OPERATION_APPEND,
    OPERATION_REPLACE,
    OPERATION_LIST,
    OPERATION_EXTRACT,
    OPERATION_INDEX,
    OPERATION_SCRIPT,
    OPERATION_SYMBOLS,
} Operation;

typedef enum { INDEX_DEFAULT, INDEX_ALWAYS, INDEX_NEVER } IndexChoice;
typedef enum { POSITION_DEFAULT, POSITION_AFTER, POSITION_BEFORE } Position;

typedef struct {
    ArchiveFormat dialect;
    bool has_wide_index; // 64 bits, even where 32 would do
} Format;

typedef struct {
    Operation operation;
    bool is_ranlib;
    const char *archive;
    TextList files; // for ranlib, the archives

    IndexChoice index;
    Position position;
    const char *anchor;   // the member that `position` refers to
    size_t instance;      // which of several members of one name is meant, from 1
    const Format *format; // NULL follows the old archive or the members
    const char *dependencies;
    const char *output_folder;
    const char *exports;
    bool takes_instance;
    bool creates_quietly;
    bool is_verbose;
    bool is_thin;
    bool uses_real_stamps;
    bool only_if_newer;
    bool keeps_paths;
    bool truncates_names;
    bool flattens_archives;
    bool keeps_dates;
    bool shows_offsets;
    bool only_touches;
    bool syncs;
    bool strips_debug;
    bool prints_json;
    bool never_forks;
} Options;

// Exits after --help and --version, and with an error if the command line is wrong.
Options parse_options(int count, char **arguments);

static inline bool adds_files(const Options *options) {
    return options->operation == OPERATION_REPLACE || options->operation == OPERATION_APPEND;
}
