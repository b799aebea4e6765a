#include "input/archive.h"

#include "diag.h"
#include "lto/claims.h"
#include "parallel.h"
#include "sort.h"

#define PARALLEL_ENTRY_COUNT 16384

static Unit *new_member(Unit model) {
    model.kind = UNIT_OBJECT;
    return arena_copy(&model, sizeof model, sizeof model);
}

Error archive_list_members(const char *path, const Archive *archive, Units *members) {
    ArchiveMembers listed = {0};
    Error error = archive_read_members(archive, &listed);
    FOR_EACH (member, listed)
        if (!str_equal(member->name, STR("__.LIBDEP")))
            PUSH(*members, new_member((Unit){.path = path,
                                             .member = member->name,
                                             .bytes = member->contents,
                                             .archive_start = archive->bytes.data,
                                             .archive = archive->is_thin ? archive : NULL,
                                             .offset = member->offset}));
    return error;
}

Unit *archive_member(LazyArchive *archive, uint32_t member) {
    LazyMember *lazy = &archive->members.items[member];
    if (!lazy->unit)
        lazy->unit = new_member((Unit){.path = archive->path, .archive = &archive->archive, .offset = lazy->offset});
    return lazy->unit;
}

// The members are those that the index names, in the order of the file.
static void list_indexed_members(LazyArchive *archive) {
    VECTOR(uint64_t) offsets = {0};
    FOR_EACH (symbol, archive->index)
        if (offsets.count == 0 || offsets.items[offsets.count - 1] != symbol->member)
            PUSH(offsets, symbol->member);
    radix_sort(offsets.items, offsets.count, 0);
    for (size_t i = 0; i < offsets.count; i++)
        if (i == 0 || offsets.items[i] != offsets.items[i - 1])
            PUSH(archive->members, (LazyMember){.offset = offsets.items[i]});
}

static uint32_t member_at(const LazyArchive *archive, uint64_t offset, uint32_t guess) {
    if (archive->members.items[guess].offset == offset)
        return guess;
    return (uint32_t)FIRST_WHERE(i, archive->members.count, archive->members.items[i].offset >= offset);
}

typedef struct {
    LazyArchive *const *archives;
    InternTable *names;
} Indexing;

// An archiver that cannot read GCC's intermediate code lists only the marker of such a member.
static bool is_index_blind(const ArchiveSymbols *index) {
    FOR_EACH (symbol, *index)
        if (str_equal(symbol->name, STR(GCC_SLIM_MARKER)))
            return true;
    return false;
}

static void read_index_task(void *context, size_t index) {
    LazyArchive *archive = ((const Indexing *)context)->archives[index];
    if (archive->is_indexed || !archive->archive.bytes.data)
        return;
    Error error = archive->archive.has_index ? archive_read_index(&archive->archive, &archive->index) : NULL;
    if (!error && is_index_blind(&archive->index)) {
        archive->archive.has_index = false;
        archive->index.count = 0;
    }
    if (archive->archive.has_index) {
        list_indexed_members(archive);
    } else {
        Units members = {0};
        error = archive_list_members(archive->path, &archive->archive, &members);
        FOR_EACH (member, members)
            PUSH(archive->members, (LazyMember){.unit = *member});
    }
    if (error)
        diag_error("%s: %s", archive->path, error);
}

// An index spells a default version as its object does, so NAME@@VERSION is interned as NAME.
static Str without_default_version(Str name) {
    const char *at = memchr(name.data, '@', name.size);
    size_t size = at ? (size_t)(at - name.data) : name.size;
    return size + 1 < name.size && name.data[size + 1] == '@' ? (Str){name.data, size} : name;
}

static void intern_index_task(void *context, size_t index) {
    const Indexing *work = context;
    LazyArchive *archive = work->archives[index];
    size_t count = archive->index.count;
    if (archive->is_indexed || !archive->archive.has_index)
        return;
    archive->entries.items = NEW_ARRAY(ArchiveEntry, count);
    archive->entries.count = archive->entries.capacity = count;
    uint32_t member = 0;
    for (size_t task = 0; task < divide_up(count, INTERN_BATCH); task++) {
        Range batch = task_range(task, INTERN_BATCH, count);
        Str strings[INTERN_BATCH];
        uint32_t numbers[INTERN_BATCH];
        for (size_t i = batch.begin; i < batch.end; i++)
            strings[i - batch.begin] = without_default_version(archive->index.items[i].name);
        intern_batch(work->names, strings, batch.end - batch.begin, numbers);
        for (size_t i = batch.begin; i < batch.end; i++) {
            member = member_at(archive, archive->index.items[i].member, member);
            archive->entries.items[i] = (ArchiveEntry){numbers[i - batch.begin], member};
        }
    }
    archive->index.count = 0;
    archive->is_indexed = true;
}

static void index_ir_member(LazyArchive *archive, uint32_t member, InternTable *names) {
    ObjectSymbols symbols = lto_peek(archive->members.items[member].unit);
    FOR_EACH (symbol, symbols.list)
        PUSH(archive->entries, (ArchiveEntry){intern(names, without_default_version(symbol->name)), member});
}

static void index_from_members(LazyArchive *archive, InternTable *names, const Target *target) {
    Units members = {0};
    FOR_EACH (member, archive->members)
        PUSH(members, member->unit);
    units_prepare(members.items, members.count, names, target);
    for (uint32_t i = 0; i < members.count; i++) {
        const Unit *unit = members.items[i];
        if (unit->has_ir)
            index_ir_member(archive, i, names);
        if (unit->error && (!unit->bytes.data || unit->has_ir || elf_has_magic(unit->bytes)))
            diag_error("%s: %s", unit_name(unit), unit->error);
        for (uint32_t j = 0; !unit->error && !unit->has_ir && j < unit_global_count(unit); j++)
            if (unit->mentions[j].role >= ROLE_DEFINES_WEAKLY)
                PUSH(archive->entries, (ArchiveEntry){unit->mentions[j].name, i});
    }
    archive->is_indexed = true;
}

void archives_index(LazyArchive *const *archives, size_t count, InternTable *names, const Target *target) {
    Indexing work = {archives, names};
    parallel_for(count, read_index_task, &work);
    diag_checkpoint();

    size_t entry_count = 0;
    for (size_t i = 0; i < count; i++)
        entry_count += archives[i]->index.count;
    if (entry_count >= PARALLEL_ENTRY_COUNT)
        parallel_start();
    intern_reserve(names, 2 * entry_count); // and for the members that will be read, so that the table need not grow
    parallel_for(count, intern_index_task, &work);

    for (size_t i = 0; i < count; i++)
        if (!archives[i]->is_indexed)
            index_from_members(archives[i], names, target);
}
