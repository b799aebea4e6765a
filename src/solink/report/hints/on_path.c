// Configure scripts fail links by the hundred, so this reads little of each library: its hash table, or its index.
#include "report/hints/hints.h"

#include "diag.h"
#include "elf_dynamic.h"
#include "input/script.h"
#include "input/search.h"
#include "parallel.h"
#include "report/library_folders.h"
#include "synthetic/hash_tables.h"

enum { SCRIPT_DEPTH = 2, GNU_HASH_HEADER_SIZE = 16 };

typedef struct {
    const char *path, *option;
    bool *defines; // by hint
} Candidate;

typedef struct {
    const Link *link;
    const Hints *hints;
    TextList folders;
    VECTOR(Candidate) candidates;
} Search;

// The symbols that may have this name: those of its bucket, or all.
static Range symbols_to_try(const ElfFile *elf, const ElfSymbols *symbols, Str name) {
    Bytes table;
    uint32_t index = elf_find_section(elf, SHT_GNU_HASH);
    if (index == 0 || elf_section_bytes(elf, index, &table) || table.size < GNU_HASH_HEADER_SIZE ||
        load32(table.data) == 0)
        return (Range){symbols->first_global, symbols->count};
    uint64_t bucket_count = load32(table.data), first_hashed = load32(table.data + 4);
    uint64_t buckets = GNU_HASH_HEADER_SIZE + (uint64_t)load32(table.data + 8) * 8, chains = buckets + 4 * bucket_count;
    uint64_t first = chains <= table.size ? load32(table.data + buckets + 4 * (gnu_hash(name) % bucket_count)) : 0,
             end = first;
    while (first != 0 && first >= first_hashed && range_fits(chains + 4 * (end - first_hashed), 4, table.size) &&
           !(load32(table.data + chains + 4 * (end++ - first_hashed)) & 1)) {
    }
    return (Range){first, min_u64(end, symbols->count)};
}

static bool library_defines(const ElfFile *elf, const ElfSymbols *symbols, Str name) {
    Range range = symbols_to_try(elf, symbols, name);
    for (size_t i = range.begin; i < range.end; i++) {
        const char *text = elf_string(symbols->names, symbols->items[i].name);
        ElfDynamicInfo dynamic;
        if (text && symbols->items[i].section != SHN_UNDEF && str_equal(str_of(text), name) &&
            !elf_read_dynamic(elf, symbols->count, &dynamic) &&
            !(dynamic.version_indexes && (load16(dynamic.version_indexes + 2 * i) & ELF_VERSION_HIDDEN)))
            return true;
    }
    return false;
}

static bool archive_defines(const Archive *archive, Str name) {
    ArchiveSymbols index = {0};
    if (!archive->has_index || !memmem(archive->index.data, archive->index.size, arena_text(name), name.size + 1) ||
        archive_read_index(archive, &index))
        return false;
    FOR_EACH (symbol, index)
        if (str_equal(symbol->name, name))
            return true;
    return false;
}

static void examine(const Search *search, const InputFile *file, unsigned depth, bool *defines);

// libm.so and its like are scripts that name the real library.
static void examine_script(const Search *search, const InputFile *script, unsigned depth, bool *defines) {
    Options scratch = {.inputs.sysroot = search->link->options->inputs.sysroot};
    InputSpecs specs = {0};
    if (depth == SCRIPT_DEPTH || script_parse(script->path, script->bytes, (InputFlags){0}, &scratch, &specs))
        return;
    FOR_EACH (spec, specs) {
        InputFile file;
        if (spec->kind == INPUT_PATH && !search_named_file(&scratch, &search->folders, spec, &file))
            examine(search, &file, depth + 1, defines);
    }
}

static void examine(const Search *search, const InputFile *file, unsigned depth, bool *defines) {
    Archive archive;
    ElfFile elf;
    ElfSymbols symbols;
    bool is_archive = archive_has_magic(file->bytes);
    if (!is_archive && !elf_has_magic(file->bytes)) {
        examine_script(search, file, depth, defines);
        return;
    }
    if (is_archive ? archive_open(file->bytes, &archive) != NULL
                   : elf_open(file->bytes, &elf) || check_machine(&elf, search->link->target) ||
                         elf_read_symbols(&elf, elf_find_section(&elf, SHT_DYNSYM), &symbols))
        return;
    for (size_t i = 0; i < search->hints->count; i++) {
        Str name = name_text(search->link->resolution, search->hints->items[i].name);
        if (search->hints->items[i].clue < CLUE_LIBRARY && !defines[i])
            defines[i] = (is_archive ? archive_defines(&archive, name) : library_defines(&elf, &symbols, name)) &&
                         !is_for_another_machine(file->bytes, search->link->target);
    }
}

static void examine_task(void *context, size_t index) {
    const Search *search = context;
    Candidate *candidate = &search->candidates.items[index];
    candidate->defines = NEW_ARRAY(bool, search->hints->count);
    InputFile file;
    if (!input_file_open(candidate->path, &file))
        examine(search, &file, 0, candidate->defines);
}

// For each NAME, the file that -lNAME would find.
static void list_candidates(Search *search) {
    static const char suffixes[][4] = {".so", ".a"};
    const InputSpecs *inputs = &search->link->options->inputs.list;
    bool is_static = inputs->count != 0 && inputs->items[inputs->count - 1].flags.static_only;
    TextMap seen = {0};
    LibraryFolders folders = list_library_folders(&search->folders);
    FOR_EACH (folder, folders) {
        for (size_t suffix = is_static ? 1 : 0; suffix < COUNT_OF(suffixes); suffix++) {
            FOR_EACH (name, folder->names) {
                const char *option = ends_with(*name, suffixes[suffix]) ? library_option(*name) : NULL;
                if (option && (*text_map_entry(&seen, str_of(option)))++ == 0)
                    PUSH(search->candidates, (Candidate){arena_format("%s/%s", folder->path, *name), option});
            }
        }
    }
}

// The sanitizers' runtimes define stand-ins for the functions of many other libraries.
static bool is_stand_in(const Candidate *candidate, Str name) {
    return ends_with(candidate->option, "san") && !memmem(name.data, name.size, "san_", 4);
}

// Of several, the shortest name is the most basic library: -lm before -lmvec.
static const Candidate *choose(const Search *search, size_t hint) {
    Str name = name_text(search->link->resolution, search->hints->items[hint].name);
    const Candidate *best = NULL;
    FOR_EACH (candidate, search->candidates)
        if (candidate->defines[hint] && !is_stand_in(candidate, name) &&
            (!best || strlen(candidate->option) < strlen(best->option)))
            best = candidate;
    return str_equal(name, STR("main")) ? NULL : best;
}

void find_libraries_on_path(const Link *link, const Hints *hints) {
    bool is_worthwhile = false;
    FOR_EACH (hint, *hints)
        is_worthwhile |= hint->clue < CLUE_LIBRARY;
    if (!is_worthwhile)
        return;
    Search search = {link, hints, search_folders(link->options, link->target)};
    list_candidates(&search);
    parallel_for(search.candidates.count, examine_task, &search);
    for (size_t i = 0; i < hints->count; i++) {
        const Candidate *library = choose(&search, i);
        if (library)
            hints->items[i] =
                (Hint){hints->items[i].name, CLUE_LIBRARY,
                       arena_format("\n  %s defines it" DIAG_FIX "add %s%s", library->path, library->option,
                                    text_equal(library->option, "-lstdc++") ? ", or link with the C++ compiler" : "")};
    }
}
