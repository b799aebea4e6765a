// .relr.dyn: an even word is an address to relocate; an odd one is a bitmap of the 63 words that come next.
#include "layout/layout.h"
#include "sort.h"
#include "synthetic/dynamic_relocations.h"
#include "synthetic/generated.h"

enum { WORD = 8, BITMAP_WORDS = 63, EMPTY_BITMAP = 1 };

// Returns the packed words, and their number in `count`.
static uint64_t *pack(const Link *link, size_t *count) {
    size_t total = link->dynamic_relocations->packed_count;
    uint64_t *addresses = list_packed_addresses(link);
    radix_sort(addresses, total, 0);

    *count = 0;
    for (size_t i = 0; i < total;) {
        uint64_t base = addresses[i] + WORD;
        addresses[(*count)++] = addresses[i++];
        for (; i < total && addresses[i] - base < BITMAP_WORDS * WORD; base += BITMAP_WORDS * WORD) {
            uint64_t bitmap = EMPTY_BITMAP;
            for (; i < total && addresses[i] - base < BITMAP_WORDS * WORD; i++)
                bitmap |= (uint64_t)2 << (addresses[i] - base) / WORD;
            addresses[(*count)++] = bitmap;
        }
    }
    return addresses;
}

static uint64_t size(const Link *link) {
    size_t count = link->dynamic_relocations->packed_count != 0;
    if (count != 0 && link->layout->has_addresses)
        pack(link, &count);
    return count * WORD;
}

// Layout never shrinks a section, so there may be room to spare.
static void write(const Link *link, uint8_t *contents) {
    size_t count;
    const uint64_t *words = pack(link, &count);
    for (size_t i = 0; i < link->layout->outputs[OUT_RELR].generated_size / WORD; i++)
        store64(contents + i * WORD, i < count ? words[i] : EMPTY_BITMAP);
}

const Generator packed_relocations_generator = {size, write};
