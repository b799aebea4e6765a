// One pass over the symbols of all inputs, local ones and unused members too, looks for what the user meant.
#include "report/hints/hints.h"

#include "demangle.h"
#include "diag.h"
#include "input/library.h"
#include "parallel.h"
#include "report/names.h"
#include "report/site.h"
#include "resolve/bindings.h"

#include <ctype.h>

enum { LONGEST_COMPARED_NAME = 256 };

typedef struct {
    Hint *hint;
    Str spelling;
    bool is_cxx;
    const char *shown;  // demangled
    const char *bare;   // without its signature
    const char *marker; // a piece of every mangled name that has the same bare name
} Sought;

typedef struct {
    const Unit *unit;
    bool has_joined;
    ElfSymbols symbols; // for a library, one source has the dynamic ones and another the rest
} Source;

typedef struct {
    Clue clue;
    const Source *source;
    uint32_t symbol;
} Match;

typedef struct {
    const Link *link;
    VECTOR(Source) sources;
    VECTOR(Sought) sought;
} Search;

static bool is_mangled(Str name) {
    return name.size > 2 && name.data[0] == '_' && name.data[1] == 'Z';
}

// The last identifier of `bare` that the mangled name spells out, as it does: "3foo".
static const char *find_marker(const Sought *sought) {
    const char *marker = sought->is_cxx ? "_Z" : arena_format("%zu%s", strlen(sought->bare), sought->bare);
    for (const char *at = sought->bare, *end; sought->is_cxx && *at; at = *end ? end + 1 : end) {
        for (end = at; isalnum((uint8_t)*end) || *end == '_';)
            end++;
        const char *piece = arena_format("%d%.*s", (int)(end - at), (int)(end - at), at);
        if (end != at && memmem(sought->spelling.data, sought->spelling.size, piece, strlen(piece)))
            marker = piece;
    }
    return marker;
}

static Str without_digits(Str name, char *buffer) {
    size_t size = 0;
    for (size_t i = 0; i < name.size; i++)
        if (!isdigit((uint8_t)name.data[i]))
            buffer[size++] = name.data[i];
    return (Str){buffer, size};
}

// A typo changes a length in a mangled name too. Demangling is slow, so it only confirms.
static bool is_misspelling(const Sought *sought, Str name) {
    Str own = sought->spelling;
    if (!sought->is_cxx || !is_mangled(name))
        return is_near_spelling(own, name);
    char first[LONGEST_COMPARED_NAME], second[LONGEST_COMPARED_NAME];
    if (own.size + 2 < name.size || name.size + 2 < own.size || max_u64(own.size, name.size) > sizeof first ||
        !is_near_spelling(without_digits(own, first), without_digits(name, second)))
        return false;
    const char *demangled = demangle(name);
    return demangled && is_near_spelling(str_of(sought->shown), str_of(demangled));
}

static bool is_local(const Source *source, uint32_t symbol) {
    return symbol < source->symbols.first_global || elf_symbol_binding(&source->symbols.items[symbol]) == STB_LOCAL;
}

static Clue clue_from(const Sought *sought, const Source *source, uint32_t symbol, Str name) {
    bool is_same = str_equal(name, sought->spelling), has_same_bare_name = text_equal(name.data, sought->bare);
    if (!is_same && is_mangled(name) && strstr(name.data, sought->marker)) {
        // A static function's name is mangled differently, but reads the same.
        const char *demangled = demangle(name), *anonymous = "(anonymous namespace)::";
        is_same = demangled && is_local(source, symbol) &&
                  text_equal(demangled + (starts_with(demangled, anonymous) ? strlen(anonymous) : 0), sought->shown);
        has_same_bare_name = text_equal(name_without_signature(name), sought->bare);
    }
    if (is_local(source, symbol))
        return !is_same ? CLUE_NONE : source->has_joined ? CLUE_LOCAL : CLUE_LOCAL_ELSEWHERE;
    if (is_same)
        return source->symbols.items == source->unit->symbols.items && source->unit->kind == UNIT_LIBRARY ? CLUE_INPUT
                                                                                                          : CLUE_NONE;
    if (has_same_bare_name)
        return is_mangled(name) == sought->is_cxx ? CLUE_SIGNATURE : CLUE_LANGUAGE;
    return is_misspelling(sought, name) ? CLUE_SPELLING : CLUE_NONE;
}

static Match best_match(const Search *search, const Sought *sought) {
    Match best = {CLUE_NONE};
    FOR_EACH (source, search->sources) {
        for (uint32_t i = 1; i < source->symbols.count; i++) {
            const ElfSymbol *symbol = &source->symbols.items[i];
            const char *name = elf_string(source->symbols.names, symbol->name);
            if (!name || !*name || symbol->section == SHN_UNDEF || elf_symbol_type(symbol) == STT_FILE)
                continue;
            Clue clue = clue_from(sought, source, i, str_of(name));
            if (clue > best.clue)
                best = (Match){clue, source, i};
        }
    }
    return best;
}

const char *library_option(const char *path) {
    const char *name = base_name(path);
    const char *end = ends_with(name, ".a") || ends_with(name, ".so") ? strrchr(name, '.') : strstr(name, ".so.");
    return starts_with(name, "lib") && end ? arena_format("-l%.*s", (int)(end - name - 3), name + 3) : NULL;
}

// A library of the link defines the very name.
static const char *explain_library(const Link *link, const Sought *sought, Match match) {
    const Unit *library = match.source->unit;
    const char *path = library->path, *option = library_option(path);
    if (link->resolution->symbols[sought->hint->name].visibility != STV_DEFAULT)
        return arena_format("\n  %s defines it, but it is declared hidden, so it must be defined in this link" DIAG_FIX
                            "declare it with default visibility",
                            path);
    if (link->resolution->symbols[sought->hint->name].flags & SYMBOL_IN_DEPENDENCY) {
        if (unit_mention(library, match.symbol)->role == ROLE_DEFINES)
            return arena_format("\n  %s defines it, but is only a dependency of another library" DIAG_FIX "add %s",
                                path, option ? option : path);
    }
    const char *version = library_version_name(library, match.symbol);
    if (version && unit_mention(library, match.symbol)->role == ROLE_DEFINES_OLD_VERSION)
        return arena_format("\n  %s keeps it only for old programs, as version %s" DIAG_FIX "use what replaced it",
                            path, version);
    return arena_format("\n  %s defines it, but --as-needed dropped that library" DIAG_FIX "put it after the objects",
                        path);
}

static const char *explain(const Link *link, const Sought *sought, Match match) {
    const Unit *unit = match.source->unit;
    if (match.clue == CLUE_INPUT)
        return explain_library(link, sought, match);
    const char *name =
        shown_name(link, str_of(match.source->symbols.names.data + match.source->symbols.items[match.symbol].name));
    const char *where = unit->kind == UNIT_OBJECT ? source_of(definition_site(unit, match.symbol)) : unit_name(unit);
    switch (match.clue) {
    case CLUE_SPELLING:
        return arena_format("\n  did you mean %s? %s defines that", name, where);
    case CLUE_SIGNATURE:
        return arena_format("\n  %s defines %s" DIAG_FIX "make the declaration and the definition agree", where, name);
    case CLUE_LANGUAGE:
        return sought->is_cxx
                   ? arena_format("\n  %s defines the C symbol %s" DIAG_FIX "declare it extern \"C\" where C++ uses it",
                                  where, name)
                   : arena_format("\n  %s defines the C++ symbol %s" DIAG_FIX "define it extern \"C\"", where, name);
    default:
        return unit->kind == UNIT_LIBRARY
                   ? arena_format("\n  %s defines it, but does not export it" DIAG_FIX
                                  "export it from there: it is hidden, static, or local in a version script",
                                  where)
                   : arena_format("\n  %s defines it, but as a static symbol" DIAG_FIX
                                  "remove static from the definition",
                                  where);
    }
}

static void guess_from_name(const Sought *sought) {
    const char *text = NULL;
    if (text_equal(sought->shown, "main"))
        text = DIAG_FIX "add the object that defines main, or -shared to make a library";
    else if (starts_with(sought->shown, "vtable for ") || starts_with(sought->shown, "typeinfo for "))
        text = DIAG_FIX "define the class's first virtual function that is not inline: this comes with it";
    if (text && sought->hint->clue < CLUE_CONVENTION)
        *sought->hint = (Hint){sought->hint->name, CLUE_CONVENTION, text};
}

static void search_task(void *context, size_t index) {
    const Search *search = context;
    const Sought *sought = &search->sought.items[index];
    Match match = best_match(search, sought);
    if (match.clue != CLUE_NONE)
        *sought->hint = (Hint){sought->hint->name, match.clue, explain(search->link, sought, match)};
    guess_from_name(sought);
}

// Copies are parsed, so that the link's own units stay as they are.
static void add_members(Search *search, const LazyArchive *archive) {
    Units members = {0};
    if (archive->archive.bytes.data)
        archive_list_members(archive->path, &archive->archive, &members);
    FOR_EACH (member, members) {
        unit_parse(*member, search->link->target);
        if (!(*member)->error)
            PUSH(search->sources, (Source){*member, false, (*member)->symbols});
    }
}

static void list_sources(Search *search) {
    const Link *link = search->link;
    FOR_EACH (object, link->resolution->objects)
        if (object->unit->kind == UNIT_OBJECT)
            PUSH(search->sources, (Source){object->unit, true, object->unit->symbols});
    FOR_EACH (library, link->resolution->libraries) {
        const Unit *unit = library->unit;
        PUSH(search->sources, (Source){unit, true, unit->symbols});
        ElfSymbols all;
        if (!elf_read_symbols(&unit->elf, elf_find_section(&unit->elf, SHT_SYMTAB), &all))
            PUSH(search->sources, (Source){unit, false, all});
    }
    FOR_EACH (archive, link->inputs->archives)
        add_members(search, *archive);
}

void find_hints(const Link *link, const Hints *hints) {
    Search search = {link};
    FOR_EACH (hint, *hints) {
        Sought sought = {hint, name_text(link->resolution, hint->name)};
        const char *demangled = demangle(sought.spelling);
        sought.is_cxx = demangled != NULL;
        sought.shown = demangled ? demangled : arena_text(sought.spelling);
        sought.bare = name_without_signature(sought.spelling);
        sought.marker = find_marker(&sought);
        hint->text = "";
        PUSH(search.sought, sought);
    }
    list_sources(&search);
    parallel_start();
    parallel_for(search.sought.count, search_task, &search);
    find_libraries_on_path(link, hints);
}
