// The options, as data: both the parser and --help read these tables, and nothing else names an option.
//
// The rows hold no pointers, so the tables need no relocation and stay shared with the page cache.
#pragma once

#include "options/options.h"

// Everything that an option can set: the result, and what is needed only while the command line is read.
typedef struct {
    Options options;
    InputFlags flags; // for the inputs that follow
    VECTOR(InputFlags) saved_flags;
    unsigned open_groups;
    TextList run_paths, audits, dependency_audits;
    TextList warnings; // held back, as --fatal-warnings or -w may still come
    Toggle check_objects, check_libraries;
    bool only_warn_undefined;
    bool fatal_warnings, no_warnings;
    bool printed_version;
    unsigned hash_styles, compression, threads, error_limit, colour;
    unsigned ignored_choice;
} Settings;

enum { HASH_SYSV = 1, HASH_GNU = 2 };

typedef enum {
    // What most options do, to the field that the action names.
    ACTION_SET,     // stores the value
    ACTION_SET_BIT, // adds the value's bits
    ACTION_CHOOSE,  // stores the value plus the place of the argument among the "a|b|c" of the spelling
    ACTION_NUMBER,
    ACTION_TEXT,
    ACTION_APPEND,

    ACTION_HEADING,
    ACTION_IGNORE,
    ACTION_REFUSE,

    // The options that need code of their own.
    ACTION_BUILD_ID,
    ACTION_DEFINE_SYMBOL,
    ACTION_DYNAMIC_LIST,
    ACTION_DYNAMIC_LIST_NEW,
    ACTION_DYNAMIC_LIST_TYPEINFO,
    ACTION_END_GROUP,
    ACTION_EXCLUDE_LIBRARIES,
    ACTION_EXPORT_LIST,
    ACTION_EXPORT_SYMBOL,
    ACTION_GROUP_LOOKUP,
    ACTION_HELP,
    ACTION_IMAGE_BASE, // the value is the number's base
    ACTION_INPUT,      // the value is the InputKind
    ACTION_INPUT_FORMAT,
    ACTION_KEYWORD,
    ACTION_LINK_PATH,
    ACTION_OUTPUT_KIND, // the value is the OutputKind
    ACTION_PACKAGE_METADATA,
    ACTION_PLUGIN,
    ACTION_POP_STATE,
    ACTION_PRINT_MAP,
    ACTION_PRINT_SYSROOT,
    ACTION_PUSH_STATE,
    ACTION_RETAIN_SYMBOLS,
    ACTION_RUN,
    ACTION_RUN_PATH_DIRECTORY,
    ACTION_SECTION_START, // -Ttext and the like take the section from their own name
    ACTION_START_GROUP,
    ACTION_SYMBOL_ORDER,
    ACTION_TRACE,
    ACTION_UNPAGED, // the value says whether text is writable
    ACTION_UNRESOLVED,
    ACTION_VERBOSE,
    ACTION_VERSION, // the value is a VersionStyle
    ACTION_VERSION_SCRIPT,
} ActionKind;

typedef enum { VERSION_AND_LINK, VERSION_WITH_EMULATIONS, VERSION_AND_EXIT } VersionStyle;

typedef struct {
    uint8_t kind;
    uint8_t size;    // of the field
    uint16_t offset; // of the field, in Settings
    uint32_t value;
} Action;

// Only GNU ld's options may be abbreviated, so that the others make no abbreviation ambiguous.
typedef enum { GNU, OTHER } OptionOrigin;

// `spellings` is what --help shows: "-o FILE, --output FILE". After a name, " " or "=" announces an argument, and "[="
// one that may be left out. One dash or two makes no difference to a long name.
typedef struct {
    uint8_t origin;
    char spellings[91];
    Action action;
    char help[68];
} OptionRow;

typedef struct {
    const OptionRow *items;
    size_t count;
} OptionTable;

OptionTable option_table(void);

// The words that follow -z. Their spellings have no dash.
OptionTable keyword_table(void);

// For the tables.
// clang-format off
#define ON_FIELD(kind, field, value) {kind, sizeof(((Settings *)0)->field), offsetof(Settings, field), value}
#define SET(field, value) ON_FIELD(ACTION_SET, field, value)
#define SET_BIT(field, bit) ON_FIELD(ACTION_SET_BIT, field, bit)
#define CHOOSE(field, first) ON_FIELD(ACTION_CHOOSE, field, first)
#define NUMBER(field) ON_FIELD(ACTION_NUMBER, field, 0)
#define TEXT(field) ON_FIELD(ACTION_TEXT, field, 0)
#define APPEND(field) ON_FIELD(ACTION_APPEND, field, 0)
#define DO_WITH(name, value) {ACTION_##name, 0, 0, value}
#define DO(name) DO_WITH(name, 0)
#define HEADING(title) {OTHER, "", DO(HEADING), title}
#define IGNORED(origin, spellings) {origin, spellings, DO(IGNORE), "Ignored"}
#define REFUSED(origin, spellings) {origin, spellings, DO(REFUSE), ""}
// clang-format on
