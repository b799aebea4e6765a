// GNU ld reads an archive's index from top to bottom, fetching the member of each name that is undefined, and starts
// again until a pass fetches nothing. A queue ordered by (pass, entry) gives the same members in the same order,
// without the passes.
#include "resolve/resolver.h"

#include "lto/claims.h"
#include "parallel.h"

void resolver_list_providers(Resolver *resolver) {
    const LazyArchives *archives = &resolver->inputs->archives;
    size_t count = 0;
    FOR_EACH (archive, *archives) {
        resolver->archives[(*archive)->number].is_fetched = NEW_ARRAY(bool, (*archive)->members.count);
        count += (*archive)->entries.count;
    }
    resolver->providers = NEW_ARRAY(Provider, count);
    resolver->provider_limit = resolver->result->symbol_limit;
    resolver->first_provider = NEW_ARRAY(uint32_t, resolver->provider_limit);
    resolver->is_guessed = NEW_ARRAY(atomic_bool, resolver->provider_limit);
    for (uint32_t number = (uint32_t)archives->count; number-- > 0;) {
        for (uint32_t entry = (uint32_t)archives->items[number]->entries.count; entry-- > 0; count--) {
            uint32_t *first = &resolver->first_provider[archives->items[number]->entries.items[entry].name];
            resolver->providers[count - 1] = (Provider){number, entry, *first};
            *first = (uint32_t)count;
        }
    }
}

static const Provider *provider_at(const Resolver *resolver, uint32_t place) {
    return place ? &resolver->providers[place - 1] : NULL;
}

static const Provider *first_provider(const Resolver *resolver, uint32_t name) {
    return name < resolver->provider_limit ? provider_at(resolver, resolver->first_provider[name]) : NULL;
}

// The place of the entry that a name is likely to fetch, the first time that it is asked for; or 0.
static uint32_t guess_provider(const Resolver *resolver, uint32_t name) {
    if (name >= resolver->provider_limit || atomic_load_explicit(&resolver->is_guessed[name], memory_order_relaxed))
        return 0;
    atomic_store_explicit(&resolver->is_guessed[name], true, memory_order_relaxed);
    return resolver->result->symbols[name].rank == RANK_UNDEFINED ? resolver->first_provider[name] : 0;
}

static LazyMember *member_of(const Resolver *resolver, uint32_t place) {
    const Provider *provider = provider_at(resolver, place);
    const LazyArchive *archive = resolver->inputs->archives.items[provider->archive];
    return &archive->members.items[archive->entries.items[provider->entry].member];
}

static bool is_unqueued(const Resolver *resolver, uint32_t place) {
    return place != 0 && !member_of(resolver, place)->is_queued;
}

static void add_to_wave(const Resolver *resolver, uint32_t place, Units *wave) {
    if (!is_unqueued(resolver, place))
        return;
    member_of(resolver, place)->is_queued = true;
    LazyArchive *archive = resolver->inputs->archives.items[provider_at(resolver, place)->archive];
    PUSH(*wave, archive_member(archive, (uint32_t)(member_of(resolver, place) - archive->members.items)));
}

typedef struct {
    const Resolver *resolver;
    Units wave;
    IdList *guesses; // by unit of the wave
} Lookout;

static void guess_task(void *context, size_t index) {
    const Lookout *lookout = context;
    const Unit *unit = lookout->wave.items[index];
    for (uint32_t i = 0; !unit->error && i < unit_global_count(unit); i++) {
        uint32_t place =
            unit->mentions[i].role == ROLE_USES ? guess_provider(lookout->resolver, unit->mentions[i].name) : 0;
        if (is_unqueued(lookout->resolver, place))
            PUSH(lookout->guesses[index], place);
    }
}

// Reads the member and, in parallel waves, every one that the link is likely to want after it. A wrong guess costs only
// time.
static void read_ahead(Resolver *resolver, LazyArchive *archive, uint32_t member) {
    Units wave = {0};
    PUSH(wave, archive_member(archive, member));
    archive->members.items[member].is_queued = true;
    for (; resolver->read_ahead_count < resolver->wanted.count; resolver->read_ahead_count++)
        add_to_wave(resolver, guess_provider(resolver, resolver->wanted.items[resolver->read_ahead_count]), &wave);

    while (wave.count != 0) {
        units_prepare(wave.items, wave.count, resolver->names, resolver->inputs->target);
        Lookout lookout = {resolver, wave, NEW_ARRAY(IdList, wave.count)};
        parallel_for(wave.count, guess_task, &lookout);
        wave = (Units){0};
        for (size_t i = 0; i < lookout.wave.count; i++)
            FOR_EACH (place, lookout.guesses[i])
                add_to_wave(resolver, *place, &wave);
    }
}

static bool may_fetch_for(const Resolver *resolver, const Symbol *symbol) {
    if (resolver->is_second_try)
        return resolver_would_fail(resolver, symbol);
    return symbol->rank == RANK_COMMON ||
           (symbol->rank == RANK_UNDEFINED && (symbol->flags & (SYMBOL_WANTED | SYMBOL_PROVIDED)) == SYMBOL_WANTED);
}

static bool ir_defines_a_common(const Resolver *resolver, Unit *unit) {
    ObjectSymbols symbols = lto_peek(unit);
    FOR_EACH (symbol, symbols.list)
        if (symbol->kind == SYMBOL_DEFINED &&
            resolver->result->symbols[intern_find(resolver->names, symbol->name)].rank == RANK_COMMON)
            return true;
    return false;
}

// A common symbol fetches only a member that gives the variable a value, and NAME@VERSION only one with that version.
static bool has_something_to_offer(const Resolver *resolver, Unit *unit) {
    if (unit->has_ir)
        return ir_defines_a_common(resolver, unit);
    const Symbol *symbols = resolver->result->symbols;
    for (uint32_t i = unit->symbols.first_global; !unit->error && i < unit->symbols.count; i++) {
        const Mention *mention = unit_mention(unit, i);
        unsigned type = elf_symbol_type(&unit->symbols.items[i]);
        if (symbols[mention->name].rank == RANK_COMMON && !resolver->is_second_try && mention->role == ROLE_DEFINES &&
            type != STT_FUNC && type != STT_GNU_IFUNC)
            return true;
        uint32_t versioned = versioned_use_of(resolver, unit, i);
        if (versioned != NOT_INTERNED && may_fetch_for(resolver, &symbols[versioned]))
            return true;
    }
    return false;
}

// After LTO, a later archive may still have machine code for the name. If none has, the second try reports the member.
static bool is_too_late_for(const Resolver *resolver, const Unit *unit) {
    return unit->has_ir && resolver->inputs->is_lto_done && !resolver->is_second_try && !lto_has_machine_code(unit);
}

static void try_entry(Resolver *resolver, LazyArchive *archive, ArchiveEntry entry) {
    bool *is_fetched = &resolver->archives[archive->number].is_fetched[entry.member];
    const Symbol *symbol = &resolver->result->symbols[entry.name];
    bool is_wanted = may_fetch_for(resolver, symbol), is_certain = is_wanted && symbol->rank != RANK_COMMON;
    if (*is_fetched || !(is_wanted || (symbol->flags & SYMBOL_HAS_VERSIONED_USE)))
        return;
    Unit *unit = archive_member(archive, entry.member);
    if (unit->is_pinned)
        return;
    if (!unit->is_interned)
        read_ahead(resolver, archive, entry.member);
    resolver_make_room(resolver);
    if (is_too_late_for(resolver, unit))
        return;
    if (!is_certain && (unit == resolver->last_refused || !has_something_to_offer(resolver, unit))) {
        resolver->last_refused = unit;
        return;
    }
    *is_fetched = true;
    resolver_add_object(resolver, unit, entry.name);
}

// Queues each entry of each newly wanted name. In the archive that is being read, those that the present pass has
// gone by wait for the next.
void resolver_queue_wanted(Resolver *resolver, const LazyArchive *current, uint64_t next_item) {
    for (; resolver->queued_count < resolver->wanted.count; resolver->queued_count++) {
        uint32_t name = resolver->wanted.items[resolver->queued_count];
        for (const Provider *provider = first_provider(resolver, name); provider;
             provider = provider_at(resolver, provider->next)) {
            bool is_current = current && provider->archive == current->number;
            uint64_t pass = is_current ? (next_item >> 32) + (provider->entry < (uint32_t)next_item) : 0;
            Queue *pending = &resolver->archives[provider->archive].pending;
            if (pending->count == 0 && !is_current)
                PUSH(resolver->woken, provider->archive);
            queue_push(pending, pass << 32 | provider->entry);
        }
    }
}

void resolver_visit_archive(Resolver *resolver, LazyArchive *archive) {
    Queue *pending = &resolver->archives[archive->number].pending;
    resolver_queue_wanted(resolver, archive, 0);
    while (pending->count != 0) {
        uint64_t item = queue_pop(pending);
        try_entry(resolver, archive, archive->entries.items[(uint32_t)item]);
        resolver_queue_wanted(resolver, archive, item + 1);
    }
}
