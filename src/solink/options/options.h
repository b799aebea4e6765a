// What the user asked for. Scripts among the inputs add to it; once the inputs are loaded it no longer changes.
#pragma once

#include "input/expression.h"
#include "text_map.h"
#include "version_script.h"

// Ends the message for anything that GNU ld can link and solink cannot.
#define OPT_OUT_ADVICE "link this target with -fuse-ld=bfd, or set its CMake property SOLINK_DISABLE"

// The options that apply to the inputs that follow them.
typedef struct {
    bool as_needed;
    bool whole_archive;
    bool static_only;
    bool copy_dt_needed;
    bool is_binary; // -b binary
    bool is_lazy;   // between --start-lib and --end-lib
} InputFlags;

typedef enum {
    INPUT_PATH,
    INPUT_LIBRARY, // -lNAME or -l:NAME; `name` is what follows the -l
    INPUT_SCRIPT,  // -T
    INPUT_GROUP_START,
    INPUT_GROUP_END,
    INPUT_ASSIGNMENT,
} InputKind;

typedef struct {
    InputKind kind;
    InputFlags flags;
    const char *name;
    const char *script;  // the script that names it, or NULL for the command line
    uint32_t assignment; // its place in SymbolOptions.assignments
} InputSpec;

// The starts and ends of groups are balanced.
typedef VECTOR(InputSpec) InputSpecs;

typedef enum { OUTPUT_EXECUTABLE, OUTPUT_PIE, OUTPUT_SHARED, OUTPUT_RELOCATABLE } OutputKind;
typedef enum { UNSET, ON, OFF } Toggle;
typedef enum { REPORT_NONE, REPORT_WARNING, REPORT_ERROR } ReportLevel;
typedef enum {
    SYMBOLIC_NONE,
    SYMBOLIC_NON_WEAK_FUNCTIONS,
    SYMBOLIC_FUNCTIONS,
    SYMBOLIC_NON_WEAK,
    SYMBOLIC_ALL
} Symbolic;
typedef enum { STRIP_NONE, STRIP_DEBUG, STRIP_ALL } Strip;
typedef enum { DISCARD_DEFAULT, DISCARD_NONE, DISCARD_TEMPORARY, DISCARD_ALL } Discard;
typedef enum { ICF_NONE, ICF_SAFE, ICF_ALL } Icf;
typedef enum { SORT_NONE, SORT_BY_NAME, SORT_BY_ALIGNMENT } SectionSort;
typedef enum { COMMON_UNSORTED, COMMON_ASCENDING, COMMON_DESCENDING } CommonSort;
typedef enum { COMPRESS_NONE, COMPRESS_ZLIB, COMPRESS_ZSTD } Compression;
typedef enum {
    BUILD_ID_NONE,
    BUILD_ID_FAST, // also plain --build-id
    BUILD_ID_MD5,
    BUILD_ID_SHA1,
    BUILD_ID_SHA256,
    BUILD_ID_UUID,
    BUILD_ID_LITERAL,
} BuildIdStyle;

typedef struct {
    const char *section;
    uint64_t address;
} SectionStart;

typedef struct {
    InputSpecs list;
    TextList search_paths;   // -L, then SEARCH_DIR; a leading "=" or "$SYSROOT" is still there
    TextList rpath_links;    // split at colons
    TextList response_files; // not for --dependency-file, since a compiler's are temporary
    TextList read_files;     // the scripts and lists read for options, for --dependency-file
    const char *sysroot;
    const char *emulation;     // -m
    const char *output_format; // OUTPUT_FORMAT or --oformat
    bool no_default_paths;     // -nostdlib
    bool may_add_runtime;      // called as solink with -shared, and with neither -nostdlib nor -m
    const char *plugin;
    TextList plugin_options;
} InputOptions;

typedef struct {
    const char *entry; // a symbol, or else a number; NULL for _start
    const char *init, *fini;
    TextList undefined, required, wrapped, ignored_undefined;
    VECTOR(Assignment) assignments;
    VECTOR(Assertion) assertions;
    VersionScript version_script;
    VersionScript dynamic_list; // --dynamic-list and its -cpp- forms
    VersionScript export_list;  // --export-dynamic-symbol and its list form
    TextList excluded_libraries;
    TextMap retained; // a set, from --retain-symbols-file
    bool has_dynamic_list, dynamic_list_data, has_retained;
    bool has_entry_option; // ENTRY in a script gives way to -e
    bool export_dynamic;
    bool default_version; // --default-symver
    bool allow_multiple_definitions;
    bool check_version_names; // --no-undefined-version
    bool no_unique;           // --no-gnu-unique
    bool define_commons;      // -d
    Symbolic symbolic;
    Toggle dynamic_undefined_weak;
    ReportLevel undefined_in_objects, undefined_in_libraries; // with the output kind's defaults applied
    uint8_t start_stop_visibility;
    Strip strip;
    Discard discard;
} SymbolOptions;

typedef struct {
    const char *soname;
    const char *interpreter; // NULL for the target's own
    const char *run_path;    // as it goes into the output, or NULL
    const char *audit, *dependency_audit;
    TextList filters, auxiliary_filters;
    uint64_t flags, flags_1; // the bits of DT_FLAGS and DT_FLAGS_1 that options ask for
    unsigned spare_tags;
    bool no_interpreter;
    bool old_tags; // --disable-new-dtags
    bool bind_now;
    bool gnu_hash, sysv_hash;
    bool pack_relative;
    bool no_copy_relocations;
    Toggle text_relocations; // ON: -z notext; OFF: -z text
} DynamicOptions;

typedef struct {
    uint64_t max_page_size, common_page_size; // 0 for the target's own
    uint64_t image_base, stack_size;
    bool has_image_base;
    VECTOR(SectionStart) section_starts;
    TextMap section_start_places; // by name: the place in that list, from 1
    TextList symbol_order;
    SectionSort sort_sections;
    CommonSort sort_common;
    Icf icf;
    Toggle executable_stack, separate_code;
    bool relro;
    bool unpaged, writable_text; // -n, and -N, which sets both
    bool gc_sections, gc_keep_exported, start_stop_gc;
    bool keep_text_prefixes;
    bool force_group_allocation;
    bool no_relax;
} LayoutOptions;

typedef struct {
    bool ibt, ibt_plt, shadow_stack;
    unsigned x86_isa_level; // 1 for the baseline to 4; 0 if not given
    ReportLevel cet_report, bti_report;
    bool force_bti, pac_plt, fix_cortex_a53_843419, fix_cortex_a53_835769;
    bool no_relax_gp;
} MachineOptions;

typedef struct {
    const char *map; // "-" for standard output
    const char *dependency_file;
    const char *interface, *checked_interface;
    TextList traced_symbols;
    TextList explained; // --why
    unsigned trace;     // how many times -t was given
    bool cross_reference;
    bool print_gc_sections, print_icf_sections;
    bool warn_common, warn_once;
    Toggle warn_executable_stack, warn_text_relocations;
    bool no_demangle;
    bool time_phases;
} ReportOptions;

typedef struct {
    bool is_wanted; // in place of a link
    bool json;
    bool lists_sections, lists_exports, lists_imports, lists_libraries;
} InspectOptions;

typedef struct {
    const char *output;
    bool has_output_option; // OUTPUT in a script gives way to -o
    OutputKind kind;
    BuildIdStyle build_id;
    Bytes literal_build_id;
    const char *package_metadata;
    Compression compress_debug;
    bool eh_frame_header;
    bool emit_relocations;
    bool keep_going; // --noinhibit-exec
    bool no_fork;
    InputOptions inputs;
    SymbolOptions symbols;
    DynamicOptions dynamic;
    LayoutOptions layout;
    MachineOptions machine;
    ReportOptions report;
    InspectOptions inspect;
} Options;

// Reads the command line and the lists that it names, fills in defaults, and configures messages and threads.
// The first argument is the program's name. Response files are expanded here.
// It exits on a bad option, and after one that only prints.
Options *options_parse(const char *const *arguments, size_t count);

// The same, but a bad option is returned as an error.
Error options_read(const char *const *arguments, size_t count, Options **options);

// Applies the format that -b or TARGET names.
Error input_format_apply(const char *format, InputFlags *flags);

// `path`, with a leading "=" or "$SYSROOT" replaced.
const char *sysroot_expand(const InputOptions *inputs, const char *path);

// The path of a script or list: `name`, unless the file is only in a library directory.
const char *find_script(const InputOptions *inputs, const char *name);

static inline bool may_retain(const SymbolOptions *symbols, Str name) {
    return LIKELY(!symbols->has_retained) || text_map_get(&symbols->retained, name);
}

// What -Ttext, --section-start and the like give for an output section, or NULL.
const SectionStart *find_section_start(const LayoutOptions *layout, const char *section);

static inline bool is_position_independent(const Options *options) {
    return options->kind == OUTPUT_PIE || options->kind == OUTPUT_SHARED;
}
