#include "input/unit.h"

#include "input/library.h"
#include "input/object.h"
#include "input_file.h"
#include "object_symbols.h"
#include "parallel.h"

// Below both of these, starting threads costs more than it saves.
#define PARALLEL_UNIT_COUNT 40
#define PARALLEL_OBJECT_BYTES (1 * MIB)

Error check_machine(const ElfFile *elf, const Target *target) {
    if (elf_is_64_little(elf) && elf->header.machine == target->machine)
        return NULL;
    return arena_format("wrong machine: the file is for %s, but the link is for %s", machine_name(&elf->header),
                        target->name);
}

// A thin archive refers to a member of an ordinary one by that archive's path and an offset.
static Error open_nested_member(Unit *unit, const char *path, uint64_t offset) {
    static _Thread_local InputFile file; // such members come in runs
    Error error = file.path && text_equal(file.path, path) ? NULL : input_file_open(path, &file);
    Archive archive;
    ArchiveMember member;
    if (error || (error = archive_open(file.bytes, &archive)) ||
        (error = archive_member_at(&archive, offset, &member))) {
        file.path = NULL;
        return error;
    }
    unit->member = member.name;
    unit->bytes = member.contents;
    unit->archive_start = file.bytes.data;
    return archive.is_thin ? "thin archives are nested too deeply: the limit is 1" : NULL;
}

static Error open_thin_member(Unit *unit, uint64_t nested_offset) {
    InputFile file = {0};
    unit->archive_start = NULL;
    const char *path = unit->thin_path = archive_thin_member_path(unit->path, unit->member);
    Error error = nested_offset ? open_nested_member(unit, path, nested_offset) : input_file_open(path, &file);
    if (!nested_offset)
        unit->bytes = file.bytes;
    return error ? arena_format("cannot open %s: %s", path, error) : NULL;
}

Error unit_find_contents(Unit *unit) {
    if (!unit->archive)
        return NULL;
    ArchiveMember header;
    Error error = archive_member_at(unit->archive, unit->offset, &header);
    if (error)
        return error;
    unit->member = header.name;
    unit->bytes = header.contents;
    unit->archive_start = unit->archive->bytes.data;
    return unit->archive->is_thin ? open_thin_member(unit, header.nested_offset) : NULL;
}

static Error parse(Unit *unit, const Target *target) {
    Error error = unit_find_contents(unit);
    if (!error && is_bitcode(unit->bytes)) {
        unit->has_ir = true;
        return NULL;
    }
    if (!error)
        error = elf_open(unit->bytes, &unit->elf);
    if (!error)
        error = check_machine(&unit->elf, target);
    if (error)
        return error;
    return unit->kind == UNIT_LIBRARY ? library_parse(unit) : object_parse(unit);
}

void unit_parse(Unit *unit, const Target *target) {
    if (!unit->is_parsed && !unit->error)
        unit->error = parse(unit, target);
    unit->is_parsed = true;
}

size_t unit_name_count(const Unit *unit) {
    return unit->is_interned || unit->error ? 0 : (size_t)unit_global_count(unit) + unit->local_signature_count;
}

void unit_intern(Unit *unit, InternTable *names, const Target *target) {
    if (!unit->is_interned && !unit->error) {
        unit->mentions = NEW_ARRAY(Mention, unit_global_count(unit));
        unit->error = unit->kind == UNIT_LIBRARY ? library_intern(unit, names) : object_intern(unit, names, target);
    }
    unit->is_interned = true;
}

typedef struct {
    Unit *const *units;
    InternTable *names;
    const Target *target;
} Preparation;

static void parse_task(void *context, size_t index) {
    const Preparation *work = context;
    unit_parse(work->units[index], work->target);
}

static void intern_task(void *context, size_t index) {
    const Preparation *work = context;
    unit_intern(work->units[index], work->names, work->target);
}

// Members of archives arrive in many small waves, so what counts is the total so far.
static void start_threads_if_worthwhile(size_t more_units, size_t more_bytes) {
    static size_t unit_count, byte_count;
    unit_count += more_units;
    byte_count += more_bytes;
    if (unit_count >= PARALLEL_UNIT_COUNT || byte_count >= PARALLEL_OBJECT_BYTES)
        parallel_start();
}

void units_prepare(Unit *const *units, size_t count, InternTable *names, const Target *target) {
    Preparation work = {units, names, target};
    start_threads_if_worthwhile(count, 0);
    parallel_for(count, parse_task, &work);
    size_t name_count = 0;
    for (size_t i = 0; i < count; i++) {
        name_count += unit_name_count(units[i]);
        start_threads_if_worthwhile(0, units[i]->kind == UNIT_OBJECT ? units[i]->bytes.size : 0);
    }
    intern_reserve(names, name_count);
    parallel_for(count, intern_task, &work);
}

const char *unit_name(const Unit *unit) {
    return unit->member.size ? arena_format("%s(%.*s)", unit->path, STR_ARGS(unit->member)) : unit->path;
}

const char *unit_symbol_name(const Unit *unit, uint32_t symbol) {
    const ElfSymbol *entry = &unit->symbols.items[symbol];
    uint32_t section = elf_symbol_section(&unit->symbols, symbol);
    if (elf_symbol_type(entry) == STT_SECTION && symbol < unit->symbols.first_global &&
        section < unit->elf.section_count)
        return elf_section_name(&unit->elf, section);
    const char *name = elf_string(unit->symbols.names, entry->name);
    return name ? name : "<bad name>";
}
