#include "synthetic/hash_tables.h"

#include "synthetic/dynamic_symbols.h"
#include "synthetic/generated.h"

enum { GNU_HEADER_SIZE = 16, BLOOM_BITS_PER_SYMBOL = 12, BLOOM_SHIFT = 26 };

static uint32_t hashed_count(const DynamicSymbols *symbols) {
    return symbols->count + 1 - symbols->first_hashed;
}

static uint64_t bloom_word_count(const DynamicSymbols *symbols) {
    return (uint64_t)1 << log2_up((uint64_t)hashed_count(symbols) * BLOOM_BITS_PER_SYMBOL / 64);
}

static uint64_t gnu_size(const Link *link) {
    const DynamicSymbols *symbols = link->dynamic_symbols;
    if (!link->resolution->is_dynamic || !link->options->dynamic.gnu_hash)
        return 0;
    return GNU_HEADER_SIZE + 8 * bloom_word_count(symbols) +
           4 * ((uint64_t)symbols->bucket_count + hashed_count(symbols));
}

// A Bloom filter, then each bucket's first symbol, then each symbol's hash, whose low bit ends its bucket.
static void write_gnu(const Link *link, uint8_t *contents) {
    const DynamicSymbols *symbols = link->dynamic_symbols;
    uint64_t word_count = bloom_word_count(symbols), *bloom = (uint64_t *)(contents + GNU_HEADER_SIZE);
    uint32_t *buckets = (uint32_t *)(bloom + word_count), *hashes = buckets + symbols->bucket_count;
    memcpy(contents, (uint32_t[]){symbols->bucket_count, symbols->first_hashed, (uint32_t)word_count, BLOOM_SHIFT},
           GNU_HEADER_SIZE);
    FOR_EACH (symbol, *symbols) {
        if (!symbol->is_hashed)
            continue;
        bloom[symbol->hash / 64 & (word_count - 1)] |=
            (uint64_t)1 << symbol->hash % 64 | (uint64_t)1 << (symbol->hash >> BLOOM_SHIFT) % 64;
        hashes[symbol->index - symbols->first_hashed] = symbol->hash & ~1U;
    }
    for (uint32_t bucket = 0, start = symbols->first_hashed; bucket < symbols->bucket_count;
         start = symbols->bucket_ends[bucket++]) {
        if (symbols->bucket_ends[bucket] != start) {
            buckets[bucket] = start;
            hashes[symbols->bucket_ends[bucket] - 1 - symbols->first_hashed] |= 1;
        }
    }
}

uint32_t sysv_hash(Str name) {
    uint32_t hash = 0;
    for (size_t i = 0; i < name.size; i++) {
        hash = (hash << 4) + (uint8_t)name.data[i];
        hash ^= hash >> 24 & 0xf0;
    }
    return hash & 0x0fffffff;
}

static uint32_t sysv_bucket_count(const Link *link) {
    return link->dynamic_symbols->count | 1;
}

static uint64_t sysv_size(const Link *link) {
    if (!link->resolution->is_dynamic || !link->options->dynamic.sysv_hash)
        return 0;
    return 4 * (2 + (uint64_t)sysv_bucket_count(link) + link->dynamic_symbols->count + 1);
}

static void write_sysv(const Link *link, uint8_t *contents) {
    uint32_t bucket_count = sysv_bucket_count(link);
    uint32_t *header = (uint32_t *)contents, *buckets = header + 2, *chains = buckets + bucket_count;
    header[0] = bucket_count;
    header[1] = link->dynamic_symbols->count + 1;
    FOR_EACH (symbol, *link->dynamic_symbols) {
        uint32_t *bucket = &buckets[sysv_hash((Str){symbol->name, symbol->name_size}) % bucket_count];
        chains[symbol->index] = *bucket;
        *bucket = symbol->index;
    }
}

const Generator gnu_hash_generator = {gnu_size, write_gnu};
const Generator sysv_hash_generator = {sysv_size, write_sysv};
