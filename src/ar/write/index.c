#include "index.h"

#include "diag.h"
#include "header.h"
#include "text_map.h"

#include <stdlib.h>
#include <time.h>

static const uint8_t zeros[8];

typedef struct {
    const ArchivePlan *plan;
    MemberPlaces places;
    Stamp stamp;
    uint64_t word;        // 4 or 8 bytes
    uint64_t count;       // of symbols
    uint64_t names_size;  // with their NULs
    uint64_t last_offset; // of the last member with symbols, from the first member
} Index;

static uint8_t *put_little(uint8_t *place, uint64_t size, uint64_t value) {
    if (size == 8)
        store64(place, value);
    else
        store32(place, value);
    return place + size;
}

static uint8_t *put_big(uint8_t *place, uint64_t size, uint64_t value) {
    return put_little(place, size, size == 8 ? __builtin_bswap64(value) : __builtin_bswap32((uint32_t)value));
}

static void add_names(Layout *layout, const Index *index) {
    FOR_EACH (member, index->plan->members)
        add_piece(layout, (*member)->index_names.data, (*member)->index_names.size);
}

// The count, the offset of each symbol's member, and the names. `following` bytes of other index come after it.
static void add_gnu_index(Layout *layout, const Index *index, uint64_t following) {
    uint64_t word = index->word, table_size = word * (1 + index->count);
    uint64_t size = align_up(table_size + index->names_size, word == 8 ? 8 : 2);
    add_header(layout, word == 8 ? STR("/SYM64/") : STR("/"), index->stamp, size);
    uint64_t end = layout->size + size, first_member = end + following + index->places.gap;

    uint8_t *table = NEW_ARRAY(uint8_t, table_size), *next = put_big(table, word, index->count);
    for (size_t i = 0; i < index->plan->members.count; i++)
        for (size_t left = index->plan->members.items[i]->symbols.list.count; left > 0; left--)
            next = put_big(next, word, first_member + index->places.offsets[i]);
    add_piece(layout, table, table_size);
    add_names(layout, index);
    add_piece(layout, zeros, end - layout->size);
}

// The size of the entries, the offsets of each symbol's name and member, the size of the names, and the names.
static void add_bsd_index(Layout *layout, const Index *index) {
    // Like llvm-ar, give old tools a few bytes of names even if the objects have no symbol.
    uint64_t word = index->word, table_size = 2 * word * (1 + index->count), names_size = index->names_size;
    FOR_EACH (member, index->plan->members)
        if (names_size == 0 && (*member)->symbols.family != FAMILY_NONE)
            names_size = 3;
    uint64_t size = align_up(table_size + names_size, 8);
    add_bsd_header(layout, word == 8 ? STR("__.SYMDEF_64") : STR("__.SYMDEF"), index->stamp, size);
    uint64_t end = layout->size + size, name = 0;

    uint8_t *table = NEW_ARRAY(uint8_t, table_size), *next = put_little(table, word, 2 * word * index->count);
    for (size_t i = 0; i < index->plan->members.count; i++) {
        FOR_EACH (symbol, index->plan->members.items[i]->symbols.list) {
            next = put_little(put_little(next, word, name), word, end + index->places.offsets[i]);
            name += symbol->name.size + 1;
        }
    }
    put_little(next, word, names_size);
    add_piece(layout, table, table_size);
    add_names(layout, index);
    add_piece(layout, zeros, end - layout->size);
}

static Index measure_index(const ArchivePlan *plan, MemberPlaces places) {
    Stamp stamp = make_stamp(plan->uses_real_stamps ? (uint64_t)time(NULL) : 0, 0, 0, 0);
    Index index = {plan, places, stamp, .word = plan->format.has_wide_index ? 8 : 4};
    for (size_t i = 0; i < plan->members.count; i++) {
        const Member *member = plan->members.items[i];
        index.count += member->symbols.list.count;
        index.names_size += member->index_names.size;
        if (member->symbols.list.count != 0)
            index.last_offset = places.offsets[i];
    }
    return index;
}

typedef struct {
    const char *name;
    size_t member;
} CoffSymbol;

static int compare_names(const void *left, const void *right) {
    return strcmp(((const CoffSymbol *)left)->name, ((const CoffSymbol *)right)->name);
}

// A copy of the member with only the symbols that no earlier one has. Those are appended to `sorted`.
static Member *without_repeats(const Member *member, size_t number, TextMap *seen, CoffSymbol **sorted) {
    Member *copy = NEW(Member);
    char *names = NEW_ARRAY(char, member->index_names.size), *next = names;
    FOR_EACH (symbol, member->symbols.list) {
        if ((*text_map_entry(seen, symbol->name))++ != 0)
            continue;
        PUSH(copy->symbols.list, *symbol);
        *(*sorted)++ = (CoffSymbol){next, number};
        next = (char *)mempcpy(next, symbol->name.data, symbol->name.size) + 1;
    }
    copy->index_names = (Str){names, (size_t)(next - names)};
    return copy;
}

// A GNU index with each name once. Then a second, little-endian: the count and offsets of the members, the count
// of symbols, each one's member by its 16-bit number from 1, and the sorted names.
static void add_coff_index(Layout *layout, const Index *all) {
    ArchivePlan plan = *all->plan;
    plan.members = (Members){0};
    TextMap seen = {0};
    CoffSymbol *sorted = NEW_ARRAY(CoffSymbol, all->count), *end = sorted;
    for (size_t i = 0; i < all->plan->members.count; i++)
        PUSH(plan.members, without_repeats(all->plan->members.items[i], i + 1, &seen, &end));
    Index index = measure_index(&plan, all->places);
    qsort(sorted, index.count, sizeof *sorted, compare_names);

    uint64_t size = align_up(4 * (2 + plan.members.count) + 2 * index.count + index.names_size, 2);
    add_gnu_index(layout, &index, sizeof(ArchiveHeader) + size);
    add_header(layout, STR("/"), index.stamp, size);
    uint8_t *table = NEW_ARRAY(uint8_t, size), *next = put_little(table, 4, plan.members.count);
    for (size_t i = 0; i < plan.members.count; i++)
        next = put_little(next, 4, layout->size + size + index.places.gap + index.places.offsets[i]);
    next = put_little(next, 4, index.count);
    for (const CoffSymbol *symbol = sorted; symbol < end; symbol++, next += 2)
        store16(next, symbol->member);
    for (const CoffSymbol *symbol = sorted; symbol < end; symbol++)
        next = (uint8_t *)stpcpy((char *)next, symbol->name) + 1;
    add_piece(layout, table, size);
}

static void add_measured_index(Layout *layout, const Index *index) {
    if (has_bsd_names(index->plan->format))
        add_bsd_index(layout, index);
    else if (index->plan->format.dialect == ARCHIVE_COFF)
        add_coff_index(layout, index);
    else
        add_gnu_index(layout, index, 0);
}

void add_index(Layout *layout, const ArchivePlan *plan, MemberPlaces places) {
    Index index = measure_index(plan, places);
    Layout without_index = *layout;
    add_measured_index(layout, &index);
    if (index.word == 8 || layout->size + places.gap + index.last_offset <= UINT32_MAX)
        return;
    if (plan->format.dialect == ARCHIVE_COFF)
        diag_fatal("%s: the COFF format cannot index more than 4 GiB; use --format=gnu", plan->path);
    *layout = without_index;
    index.word = 8;
    add_measured_index(layout, &index);
}
