// GNU ld reads an archive's index from top to bottom, fetching the member of each name that is undefined, and starts
// again until a pass fetches nothing. A queue ordered by (pass, entry) gives the same members in the same order,
// without the passes.
#include "resolve/resolver.h"

typedef VECTOR(uint64_t) Queue; // a binary heap

static void queue_push(Queue *queue, uint64_t value) {
    PUSH(*queue, value);
    size_t at = queue->count - 1;
    for (; at > 0 && queue->items[(at - 1) / 2] > value; at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = value;
}

static uint64_t queue_pop(Queue *queue) {
    uint64_t *items = queue->items, least = items[0], moved = items[--queue->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && items[child + 1] < items[child];
        if (items[child] >= moved)
            break;
        items[at] = items[child];
    }
    items[at] = moved;
    return least;
}

static void find_providers(Resolver *resolver, uint32_t first_archive) {
    const LazyArchives *archives = &resolver->inputs->archives;
    resolver->provider_limit = resolver->result->symbol_limit;
    resolver->providers = NEW_ARRAY(Provider, resolver->provider_limit);
    for (uint32_t i = first_archive; i < archives->count; i++)
        FOR_EACH (entry, archives->items[i]->entries)
            if (resolver->providers[entry->name].archive == 0)
                resolver->providers[entry->name] = (Provider){i + 1, entry->member};
}

static void add_to_wave(Unit *unit, Units *wave) {
    if (!unit->is_queued)
        PUSH(*wave, unit);
    unit->is_queued = true;
}

static void guess_provider(Resolver *resolver, uint32_t name, Units *wave) {
    if (name >= resolver->provider_limit || resolver->providers[name].archive == 0)
        return;
    Provider provider = resolver->providers[name];
    resolver->providers[name].archive = 0;
    if (resolver->result->symbols[name].rank == RANK_UNDEFINED)
        add_to_wave(archive_member(resolver->inputs->archives.items[provider.archive - 1], provider.member), wave);
}

// Reads `needed` and, in parallel waves, every member that the link is likely to want after it. A wrong guess costs
// only time.
static void read_ahead(Resolver *resolver, const LazyArchive *archive, Unit *needed) {
    if (!resolver->providers)
        find_providers(resolver, archive->number);
    Units wave = {0};
    add_to_wave(needed, &wave);
    for (; resolver->read_ahead_from < resolver->wanted.count; resolver->read_ahead_from++)
        guess_provider(resolver, resolver->wanted.items[resolver->read_ahead_from], &wave);

    while (wave.count != 0) {
        units_prepare(wave.items, wave.count, resolver->names, resolver->inputs->target);
        Units next = {0};
        FOR_EACH (unit, wave)
            for (uint32_t i = 0; !(*unit)->error && i < unit_global_count(*unit); i++)
                if ((*unit)->mentions[i].role == ROLE_USES)
                    guess_provider(resolver, (*unit)->mentions[i].name, &next);
        wave = next;
    }
}

static bool may_fetch_for(const Resolver *resolver, const Symbol *symbol) {
    if (resolver->is_second_try)
        return resolver_would_fail(resolver, symbol);
    return symbol->rank == RANK_COMMON || (symbol->rank == RANK_UNDEFINED && (symbol->flags & SYMBOL_WANTED));
}

// A common symbol fetches only a member that gives the variable a value.
static bool initialises(const Unit *unit, uint32_t name) {
    for (uint32_t i = unit->symbols.first_global; !unit->error && i < unit->symbols.count; i++) {
        unsigned type = elf_symbol_type(&unit->symbols.items[i]);
        if (unit_mention(unit, i)->name == name)
            return unit_mention(unit, i)->role == ROLE_DEFINES && type != STT_FUNC && type != STT_GNU_IFUNC;
    }
    return false;
}

static void try_entry(Resolver *resolver, LazyArchive *archive, ArchiveEntry entry) {
    bool *is_fetched = &resolver->archives[archive->number].is_fetched[entry.member];
    if (*is_fetched || !may_fetch_for(resolver, &resolver->result->symbols[entry.name]))
        return;
    Unit *unit = archive_member(archive, entry.member);
    if (!unit->is_interned)
        read_ahead(resolver, archive, unit);
    resolver_make_room(resolver);
    if (resolver->result->symbols[entry.name].rank == RANK_COMMON && !initialises(unit, entry.name))
        return;
    *is_fetched = true;
    resolver_add_object(resolver, unit, entry.name);
}

static uint32_t first_entry_of(const Resolver *resolver, const LazyArchive *archive, uint32_t name) {
    uint32_t entry = resolver->first_entry[name];
    return entry < archive->entries.count && archive->entries.items[entry].name == name ? entry : UINT32_MAX;
}

// Returns, for each entry, the next one with the same name, or UINT32_MAX.
static const uint32_t *chain_entries(Resolver *resolver, const LazyArchive *archive) {
    uint32_t *next = NEW_ARRAY(uint32_t, archive->entries.count);
    for (uint32_t i = (uint32_t)archive->entries.count; i-- > 0;) {
        uint32_t name = archive->entries.items[i].name, later = first_entry_of(resolver, archive, name);
        next[i] = later > i ? later : UINT32_MAX;
        resolver->first_entry[name] = i;
    }
    return next;
}

static void drain(Resolver *resolver, LazyArchive *archive, Queue *queue) {
    ArchiveProgress *progress = &resolver->archives[archive->number];
    if (!progress->is_fetched)
        progress->is_fetched = NEW_ARRAY(bool, archive->members.count);
    const uint32_t *next = chain_entries(resolver, archive);
    while (queue->count != 0) {
        uint64_t item = queue_pop(queue), pass = item >> 32;
        uint32_t position = (uint32_t)item;
        size_t known = resolver->wanted.count;
        try_entry(resolver, archive, archive->entries.items[position]);
        for (; known < resolver->wanted.count; known++)
            for (uint32_t entry = first_entry_of(resolver, archive, resolver->wanted.items[known]); entry != UINT32_MAX;
                 entry = next[entry])
                queue_push(queue, (pass + (entry <= position)) << 32 | entry);
    }
}

void resolver_visit_archive(Resolver *resolver, LazyArchive *archive) {
    ArchiveProgress *progress = &resolver->archives[archive->number];
    if (progress->wanted_count == resolver->wanted.count && !resolver->is_second_try)
        return;
    Queue queue = {0};
    for (uint32_t i = 0; i < archive->entries.count; i++)
        if (may_fetch_for(resolver, &resolver->result->symbols[archive->entries.items[i].name]))
            PUSH(queue, i);
    if (queue.count != 0)
        drain(resolver, archive, &queue);
    progress->wanted_count = resolver->wanted.count;
}
