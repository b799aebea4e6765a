#include "seal.h"

#include "diag.h"
#include "hash.h"
#include "parallel.h"
#include "strip.h"
#include "text_file.h"
#include "text_map.h"
#include "version_script.h"

#include <ctype.h>
#include <inttypes.h>

#define SEAL_MARK ".sealed."

typedef struct {
    TextMap names;
    Str suffix;
    bool strips_debug;
} Seal;

// "NAME@VERSION" and "NAME@@VERSION" come from .symver.
static Str without_version(Str name) {
    const char *at = memchr(name.data, '@', name.size);
    return at ? (Str){name.data, (size_t)(at - name.data)} : name;
}

static Str with_suffix(const Seal *seal, Str name) {
    Str stem = without_version(name);
    char *text = arena_copy(stem.data, stem.size, name.size + seal->suffix.size + 1);
    char *version = mempcpy(text + stem.size, seal->suffix.data, seal->suffix.size);
    memcpy(version, name.data + stem.size, name.size - stem.size);
    return (Str){text, name.size + seal->suffix.size};
}

static const PatternMatcher *read_script(const char *path) {
    const char *text;
    Error error = text_file_read(path, &text);
    if (error)
        diag_fatal("cannot read %s: %s", path, error);
    VersionScript script = {0};
    error = version_script_parse(path, text, &script);
    if (error)
        diag_fatal("%s", error);
    return pattern_matcher_build(&script);
}

typedef struct {
    VECTOR(Str) sealed;
    uint64_t hash; // of the contents and the sealed names
} Verdict;

typedef struct {
    const PatternMatcher *matcher;
    Members members;
    Verdict *verdicts;
} Judging;

// Compilers put these in every object, so that a tracer or a runtime finds one for the whole program.
static bool belongs_to_tool(Str name) {
    static const char *const names[] = {
        "_.stapsdt.base",       "__llvm_profile_raw_version", "__llvm_profile_filename",   "__memprof_profile_filename",
        "__msan_track_origins", "__msan_keep_going",          "___asan_globals_registered"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_equal(name, str_of(names[i])))
            return true;
    return false;
}

static void judge_task(void *context, size_t index) {
    const Judging *judging = context;
    const Member *member = judging->members.items[index];
    Verdict *verdict = &judging->verdicts[index];
    verdict->hash = XXH3_64bits(member->contents.data, member->contents.size);
    FOR_EACH (symbol, member->symbols.list) {
        Str stem = without_version(symbol->name);
        const SymbolPattern *pattern = pattern_match(judging->matcher, stem);
        if (!pattern || !pattern->is_local || belongs_to_tool(stem))
            continue;
        verdict->hash = XXH3_64bits_withSeed(stem.data, stem.size, verdict->hash);
        PUSH(verdict->sealed, symbol->name);
        // NAME@@VERSION also answers references to NAME and to NAME@VERSION.
        if (symbol->name.size > stem.size + 1 && symbol->name.data[stem.size + 1] == '@') {
            Str version = {stem.data + stem.size + 1, symbol->name.size - stem.size - 1};
            PUSH(verdict->sealed, stem);
            PUSH(verdict->sealed, str_of(arena_format("%.*s%.*s", STR_ARGS(stem), STR_ARGS(version))));
        }
    }
}

static Seal choose_sealed_names(const PatternMatcher *matcher, Members members) {
    Judging judging = {matcher, members, NEW_ARRAY(Verdict, members.count)};
    parallel_for(members.count, judge_task, &judging);
    Seal seal = {0};
    uint64_t hash = 0;
    for (const Verdict *verdict = judging.verdicts; verdict < judging.verdicts + members.count; verdict++) {
        hash = XXH3_64bits_withSeed(&verdict->hash, sizeof hash, hash);
        FOR_EACH (name, verdict->sealed)
            *text_map_entry(&seal.names, *name) = true;
    }
    seal.suffix = str_of(arena_format(SEAL_MARK "%" PRIu64, hash));
    return seal;
}

// A linker keeps one group of each name. Unless a group with a sealed definition is renamed too, it can lose to a
// stranger's, and the definition with it. The name of a constructor's group is a local symbol of its own.
static void rename_group(const Seal *seal, Object *object, uint32_t index, const bool *is_sealed_symbol) {
    ElfSection *header = &object->sections.items[index].header;
    if (is_sealed_symbol[header->info])
        return;
    ObjectSymbol old = object->symbols.items[header->info];
    Str name = elf_symbol_type(&old.entry) == STT_SECTION ? str_of(object->sections.items[old.section].name) : old.name;
    header->info = (uint32_t)object->symbols.count;
    PUSH(object->symbols, (ObjectSymbol){.name = with_suffix(seal, name), .section = index});
}

static bool holds_any(const ObjectSection *group, const bool *is_marked) {
    for (size_t i = 0; i < group_size(group); i++)
        if (is_marked[section_in_group(group, i)])
            return true;
    return false;
}

static void seal_object(Object *object, const void *context) {
    const Seal *seal = context;
    bool *is_sealed_symbol = NEW_ARRAY(bool, object->symbols.count);
    bool *has_sealed_symbol = NEW_ARRAY(bool, object->sections.count);
    for (size_t i = 0; i < object->symbols.count; i++) {
        ObjectSymbol *symbol = &object->symbols.items[i];
        if (elf_symbol_binding(&symbol->entry) == STB_LOCAL || !text_map_get(&seal->names, symbol->name))
            continue;
        symbol->name = with_suffix(seal, symbol->name);
        if (elf_symbol_visibility(&symbol->entry) != STV_INTERNAL)
            symbol->entry.other = (uint8_t)((symbol->entry.other & ~3U) | STV_HIDDEN);
        is_sealed_symbol[i] = has_sealed_symbol[symbol->section] = object->has_changed = true;
    }
    for (uint32_t i = 1; i < object->sections.count; i++) {
        ObjectSection *section = &object->sections.items[i];
        if (section->header.type == SHT_GROUP && holds_any(section, has_sealed_symbol))
            rename_group(seal, object, i, is_sealed_symbol);
        else if (has_sealed_symbol[i] && starts_with(section->name, ".gnu.linkonce."))
            section->name = with_suffix(seal, str_of(section->name)).data;
    }
    if (seal->strips_debug)
        drop_debug_sections(object);
}

void seal_members(const char *script_path, bool strips_debug, Members members) {
    const PatternMatcher *matcher = read_script(script_path);
    scan_members(members);
    Seal seal = choose_sealed_names(matcher, members);
    seal.strips_debug = strips_debug;
    rewrite_members(members, "seal", seal_object, &seal);
}

// Dots are rare in an index, so this is several times faster than memmem. Other languages put them in names too, but
// not before a digit.
bool is_sealed(const Library *library) {
    const Str mark = STR(SEAL_MARK);
    Bytes rest = library->archive.index;
    for (const uint8_t *dot; rest.size != 0 && (dot = memchr(rest.data, '.', rest.size));) {
        size_t left = rest.size - (size_t)(dot - rest.data);
        if (left > mark.size && bytes_start_with((Bytes){dot, left}, mark) && isdigit(dot[mark.size]))
            return true;
        rest = (Bytes){dot + 1, left - 1};
    }
    return false;
}

void refuse_unsealed_objects(const Library *library, Members files) {
    FOR_EACH (file, files)
        if (object_family(*file) != FAMILY_NONE)
            diag_fatal("%s is sealed, so %s cannot be added by itself; give --exports and all the objects",
                       library->path, member_label(*file));
}
