// A unit is anything that defines and uses symbols: an object, a member of an archive, or a shared library.
//
// A unit is read in two steps, each of which any one thread may do: unit_parse finds its tables, and unit_intern gives
// its global symbols their name numbers. A fault is kept in `error`, and is reported only if the unit joins the link.
#pragma once

#include "arch/target.h"
#include "archive_reader.h"
#include "elf_reader.h"
#include "intern_table.h"

typedef enum {
    UNIT_OBJECT,
    UNIT_LIBRARY,
    UNIT_IR,       // intermediate code that the LTO plugin has taken; it has symbols but no sections
    UNIT_INTERNAL, // made by the linker; it has symbols but no sections
} UnitKind;

// What a unit says about a name.
typedef enum {
    ROLE_NONE,
    ROLE_USES,
    ROLE_USES_WEAKLY,
    ROLE_USES_VERSION,        // a library's use of one version: no archive member is fetched for it
    ROLE_DEFINES_OLD_VERSION, // a library's version that is not the default
    ROLE_DEFINES_WEAKLY,
    ROLE_COMMON,
    ROLE_DEFINES,
    ROLE_ASSIGNS, // --defsym or a script, which override objects
} Role;

// One global symbol of a unit, cut down to what resolution reads.
typedef struct {
    uint32_t name;
    uint32_t group : 25; // the number, from 1, of the COMDAT group that holds the definition; or 0
    uint32_t role : 4;
    uint32_t visibility : 2;
    uint32_t has_version : 1; // spelled NAME@VERSION or NAME@@VERSION; the second is interned as NAME
} Mention;

enum { MOST_GROUPS = (1 << 25) - 1 };

typedef struct {
    uint32_t section;   // of type SHT_GROUP, or a .gnu.linkonce section itself; 0 in a unit without sections
    uint32_t signature; // the name; set by unit_intern
} ComdatGroup;

typedef struct {
    const char *soname; // what DT_NEEDED says of it
    TextList needed;
    const char *run_path;
    const uint8_t *version_indexes; // 16 bits for each symbol, or NULL
    TextList versions;              // the names of those that it defines, by index; NULL for a gap
    const char *audit;
} LibraryInfo;

typedef struct Unit {
    UnitKind kind;
    const char *path;       // of the file, or of the archive
    Str member;             // empty unless it is in an archive
    Bytes bytes;            // no data yet for a member of a thin archive
    const Archive *archive; // if set, unit_parse has yet to read `member` and `bytes` from the header at `offset`
    uint64_t offset;
    const char *thin_path;        // the file that such a member was read from
    const uint8_t *archive_start; // of a member: where its archive is in memory
    bool is_parsed, is_interned;
    bool has_ir;       // an object that must be offered to the LTO plugin if it joins the link
    bool passes_ir_on; // with -r: it holds GCC's intermediate code, which no plugin took
    bool is_pinned;    // it joined before LTO, and is not fetched from its archive again
    Error error;

    ElfFile elf;
    ElfSymbols symbols;
    Mention *mentions; // for the symbols from symbols.first_global on

    VECTOR(ComdatGroup) groups;
    uint32_t local_signature_count; // of groups that no global symbol names
    uint32_t *group_of_section;     // as Mention.group; NULL if there are no groups
    IdList plain_groups;            // the SHT_GROUP sections that are not COMDAT
    LibraryInfo library;
} Unit;

typedef VECTOR(Unit *) Units;

// The first step of unit_parse: gives a member its name and bytes, from `archive` and `offset`.
Error unit_find_contents(Unit *unit);

void unit_parse(Unit *unit, const Target *target);

// The room that unit_intern needs in the table.
size_t unit_name_count(const Unit *unit);

void unit_intern(Unit *unit, InternTable *names, const Target *target);

// Both steps, in parallel, for those of `units` that lack them. No unit may be listed twice.
void units_prepare(Unit *const *units, size_t count, InternTable *names, const Target *target);

// Why a file cannot be linked for `target`, or NULL.
Error check_machine(const ElfFile *elf, const Target *target);

// "lib.a(member.o)" or the path, for messages.
const char *unit_name(const Unit *unit);

static inline uint32_t unit_global_count(const Unit *unit) {
    return unit->symbols.count - unit->symbols.first_global;
}

static inline const Mention *unit_mention(const Unit *unit, uint32_t symbol) {
    return &unit->mentions[symbol - unit->symbols.first_global];
}

// The name as the unit spells it; for a local section symbol, the section's.
const char *unit_symbol_name(const Unit *unit, uint32_t symbol);

// The name under which an object's symbol, or an entry of an archive's index, is interned.
static inline Str name_to_intern(const char *spelling, bool *has_version) {
    const char *end = strchrnul(spelling, '@');
    *has_version = *end != '\0';
    return *has_version && end[1] != '@' ? str_of(spelling) : (Str){spelling, (size_t)(end - spelling)};
}
