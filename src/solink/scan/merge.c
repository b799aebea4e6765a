#include "scan/merge.h"

#include "parallel.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define PIECE_IS_KEPT 0x80000000U

enum { PREFETCH_DISTANCE = 16 };

typedef struct {
    uint32_t section; // in Merges.sections
    uint32_t offset;  // in what is left of it
} Home;

// Pieces can be shared only among sections that agree in all of these.
typedef struct MergePool {
    uint32_t output;
    uint32_t flags;
    uint64_t entry_size;
    uint8_t alignment_log2;
    struct MergePool *next; // of the same output section

    size_t piece_count;
    InternTable table;
    atomic_uint *first_piece; // by number; inverted, so that zero means none yet
    Home *homes;              // by number
} MergePool;

// Goes through a section's pieces in order.
typedef struct {
    const PieceBlock *block;
    uint64_t ends;
    uint32_t block_start;
    uint32_t begin, end;
} PieceCursor;

static PieceCursor before_first_piece(const MergedSection *merged) {
    return (PieceCursor){merged->blocks, merged->blocks->ends, 0, 0, 0};
}

static inline void next_piece(PieceCursor *cursor) {
    while (cursor->ends == 0) {
        cursor->ends = (++cursor->block)->ends;
        cursor->block_start += 64;
    }
    cursor->begin = cursor->end;
    cursor->end = cursor->block_start + (uint32_t)__builtin_ctzll(cursor->ends) + 1;
    cursor->ends &= cursor->ends - 1;
}

// A bit for each of 64 bytes, set if the byte is zero.
static uint64_t zero_bytes(const uint8_t *bytes) {
    uint64_t bits = 0;
#ifdef __SSE2__
    for (unsigned i = 0; i < 64; i += 16)
        bits |=
            (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)(bytes + i)), _mm_setzero_si128()))
            << i;
#else
    for (unsigned i = 0; i < 64; i += 8) {
        const uint64_t low = 0x7f7f7f7f7f7f7f7f, word = load64(bytes + i);
        bits |= (~(((word & low) + low) | word | low) >> 7) * 0x0102040810204080 >> 56 << i;
    }
#endif
    return bits;
}

static void mark_end(MergedSection *merged, uint64_t last_byte) {
    merged->blocks[last_byte / 64].ends |= (uint64_t)1 << last_byte % 64;
}

static bool is_zero(const uint8_t *bytes, uint64_t size) {
    while (size != 0 && bytes[size - 1] == 0)
        size--;
    return size == 0;
}

static void split_task(void *context, size_t index) {
    MergedSection *merged = &((Merges *)context)->sections.items[index];
    const uint8_t *data = merged->section->data;
    uint64_t size = merged->input_size, entry_size = merged->pool->entry_size, block_count = divide_up(size, 64),
             at = 0;
    bool holds_strings = merged->pool->flags & SHF_STRINGS;
    PieceBlock *blocks = merged->blocks = NEW_ARRAY(PieceBlock, block_count);

    if (holds_strings && entry_size == 1)
        for (; at + 64 <= size; at += 64)
            blocks[at / 64].ends = zero_bytes(data + at);
    for (; at < size; at += entry_size)
        if (!holds_strings || is_zero(data + at, entry_size))
            mark_end(merged, at + entry_size - 1);
    mark_end(merged, size - 1);

    uint32_t count = 0;
    for (uint64_t i = 0; i < block_count; i++) {
        blocks[i].pieces_before = count;
        count += count_bits(blocks[i].ends);
    }
    merged->piece_count = count;
}

// Returns whether the piece is the first so far.
static bool claim(atomic_uint *first_piece, uint32_t piece) {
    uint32_t seen = atomic_load_explicit(first_piece, memory_order_relaxed);
    while (~piece > seen && !atomic_compare_exchange_weak_explicit(first_piece, &seen, ~piece, memory_order_relaxed,
                                                                   memory_order_relaxed))
        continue;
    return ~piece > seen;
}

static void intern_task(void *context, size_t index) {
    MergedSection *merged = &((Merges *)context)->sections.items[index];
    MergePool *pool = merged->pool;
    uint32_t *numbers = merged->numbers = NEW_ARRAY(uint32_t, merged->piece_count);
    PieceCursor cursor = before_first_piece(merged);
    for (size_t task = 0; task < divide_up(merged->piece_count, INTERN_BATCH); task++) {
        Range batch = task_range(task, INTERN_BATCH, merged->piece_count);
        Str pieces[INTERN_BATCH];
        for (size_t i = 0; i < batch.end - batch.begin; i++) {
            next_piece(&cursor);
            pieces[i] = (Str){(const char *)merged->section->data + cursor.begin, cursor.end - cursor.begin};
        }
        intern_batch(&pool->table, pieces, batch.end - batch.begin, numbers + batch.begin);
        for (size_t i = batch.begin; i < batch.end; i++)
            __builtin_prefetch((const void *)&pool->first_piece[numbers[i]]);
        for (size_t i = batch.begin; i < batch.end; i++)
            numbers[i] |= claim(&pool->first_piece[numbers[i]], merged->first_piece + (uint32_t)i) ? PIECE_IS_KEPT : 0;
    }
}

// Each piece keeps the alignment of its section, which code may rely on.
static void shrink_task(void *context, size_t index) {
    MergedSection *merged = &((Merges *)context)->sections.items[index];
    const MergePool *pool = merged->pool;
    uint64_t size = 0, alignment = (uint64_t)1 << pool->alignment_log2;
    PieceCursor cursor = before_first_piece(merged);
    for (uint32_t i = 0; i < merged->piece_count; i++) {
        next_piece(&cursor);
        uint32_t number = merged->numbers[i] & ~PIECE_IS_KEPT;
        if (number == merged->numbers[i] ||
            atomic_load_explicit(&pool->first_piece[number], memory_order_relaxed) != ~(merged->first_piece + i)) {
            merged->numbers[i] = number;
            continue;
        }
        size = align_up(size, alignment);
        pool->homes[number] = (Home){(uint32_t)index, (uint32_t)size};
        size += cursor.end - cursor.begin;
    }
    merged->section->size = size;
}

typedef VECTOR(MergePool *) MergePools;

static MergePool *pool_for(const Link *link, const InputSection *section, MergePool **of_output, MergePools *pools) {
    MergePool key = {.output = section->output,
                     .flags = section->flags & SHF_STRINGS,
                     .entry_size =
                         object_unit(link->resolution, section->object)->elf.sections[section->index].entry_size,
                     .alignment_log2 = section->alignment_log2,
                     .next = of_output[section->output]};
    for (MergePool *pool = key.next; pool; pool = pool->next)
        if (pool->flags == key.flags && pool->entry_size == key.entry_size &&
            pool->alignment_log2 == key.alignment_log2)
            return pool;
    of_output[section->output] = arena_copy(&key, sizeof key, sizeof key);
    PUSH(*pools, of_output[section->output]);
    return of_output[section->output];
}

Merges *merge_sections(const Link *link) {
    Merges *merges = NEW(Merges);
    MergePools pools = {0};
    MergePool **of_output = NEW_ARRAY(MergePool *, link->sections->output_names.count);
    for (size_t object = 0; object < link->resolution->objects.count; object++)
        FOR_EACH (section, link->sections->of[object].special)
            if ((*section)->kind == SECTION_MERGED && is_live(*section))
                PUSH(merges->sections, (MergedSection){*section, pool_for(link, *section, of_output, &pools),
                                                       .input_size = (uint32_t)(*section)->size});
    parallel_for(merges->sections.count, split_task, merges);

    FOR_EACH (merged, merges->sections) {
        merged->section->merged = merged;
        merged->first_piece = (uint32_t)merged->pool->piece_count;
        merged->pool->piece_count += merged->piece_count;
    }
    FOR_EACH (pool, pools) {
        intern_reserve(&(*pool)->table, (*pool)->piece_count);
        (*pool)->first_piece = NEW_ARRAY(atomic_uint, (*pool)->piece_count + 1);
    }
    parallel_for(merges->sections.count, intern_task, merges);
    FOR_EACH (pool, pools)
        (*pool)->homes = NEW_ARRAY(Home, intern_limit(&(*pool)->table));
    parallel_for(merges->sections.count, shrink_task, merges);
    return merges;
}

static void locate_task(void *context, size_t index) {
    MergedSection *all = ((const Merges *)context)->sections.items, *merged = &all[index];
    const Home *homes = merged->pool->homes;
    if (!merged->shifts)
        merged->shifts = NEW_ARRAY(uint64_t, merged->piece_count);
    PieceCursor cursor = before_first_piece(merged);
    for (uint32_t i = 0; i < merged->piece_count; i++) {
        if (i + PREFETCH_DISTANCE < merged->piece_count)
            __builtin_prefetch(&homes[merged->numbers[i + PREFETCH_DISTANCE] & ~PIECE_IS_KEPT]);
        next_piece(&cursor);
        Home home = homes[merged->numbers[i] & ~PIECE_IS_KEPT];
        merged->shifts[i] = all[home.section].section->address + home.offset - cursor.begin;
    }
}

void locate_pieces(const Merges *merges) {
    parallel_for(merges->sections.count, locate_task, (void *)merges);
}

PiecePlace merged_piece_at(const MergedSection *merged, uint64_t offset) {
    uint64_t inside = offset_inside(merged, offset), block = inside / 64;
    uint64_t ends = merged->blocks[block].ends >> inside % 64 << inside % 64;
    while (ends == 0)
        ends = merged->blocks[++block].ends;
    return (PiecePlace){merged->numbers[piece_index(merged, offset)] & ~PIECE_IS_KEPT,
                        block * 64 + (unsigned)__builtin_ctzll(ends) - offset};
}

void write_merged_section(const MergedSection *merged, uint8_t *output) {
    const InputSection *section = merged->section;
    PieceCursor cursor = before_first_piece(merged);
    for (uint32_t i = 0; i < merged->piece_count; i++) {
        next_piece(&cursor);
        if (merged->numbers[i] & PIECE_IS_KEPT)
            memcpy(output + (merged->shifts[i] + cursor.begin - section->address), section->data + cursor.begin,
                   cursor.end - cursor.begin);
    }
}
