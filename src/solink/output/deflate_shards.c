// libdeflate is twice as fast as zlib, but makes only whole streams. So it is given slices that fit one block, and each
// block is then reopened: it loses its mark as the final one, and an empty stored block brings it to a whole byte.
#include "output/deflate_shards.h"

#include "diag.h"

#include <libdeflate.h>

enum {
    LEVEL = 1,
    SLICE_SIZE = 32768, // at this level a block holds 8192 matches, of 4 bytes or more
    SLICE_SLACK = 64,   // for the headers of blocks
    FINAL = 1,
    DYNAMIC = 2 << 1,
    BLOCK_HEADER_BITS = 3,
    BLOCK_HEADER_MASK = (1 << BLOCK_HEADER_BITS) - 1,
    END_OF_BLOCK = 256,
    LONGEST_CODE = 15,
    LENGTH_SYMBOLS = 19,
    MOST_LENGTHS = 288 + 138, // the last run may go on into the distance codes
};

typedef struct {
    const uint8_t *data;
    size_t position;
} BitReader;

static unsigned read_bits(BitReader *reader, unsigned count) {
    unsigned value = load32(reader->data + reader->position / 8) >> reader->position % 8 & ((1U << count) - 1);
    reader->position += count;
    return value;
}

// Codes are handed out in rising order, by length and then by symbol.
static unsigned code_of(const uint8_t *lengths, unsigned count, unsigned symbol) {
    unsigned code = 0, own = lengths[symbol];
    for (unsigned i = 0; i < count; i++)
        if (lengths[i] != 0 && (lengths[i] < own || (lengths[i] == own && i < symbol)))
            code += 1U << (own - lengths[i]);
    return code;
}

static unsigned read_length_symbol(BitReader *reader, const uint8_t *lengths, const unsigned *codes) {
    for (unsigned code = 0, length = 1;; length++) {
        code = code << 1 | read_bits(reader, 1);
        for (unsigned symbol = 0; symbol < LENGTH_SYMBOLS; symbol++)
            if (lengths[symbol] == length && codes[symbol] == code)
                return symbol;
    }
}

// From the header of a block with dynamic codes.
static unsigned end_of_block_code(const uint8_t *block) {
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    BitReader reader = {block, BLOCK_HEADER_BITS};
    unsigned symbol_count = END_OF_BLOCK + 1 + read_bits(&reader, 5);
    read_bits(&reader, 5); // the number of distance codes

    uint8_t code_lengths[LENGTH_SYMBOLS] = {0}, lengths[MOST_LENGTHS] = {0};
    unsigned codes[LENGTH_SYMBOLS];
    for (unsigned i = 0, count = 4 + read_bits(&reader, 4); i < count; i++)
        code_lengths[order[i]] = (uint8_t)read_bits(&reader, 3);
    for (unsigned i = 0; i < LENGTH_SYMBOLS; i++)
        codes[i] = code_of(code_lengths, LENGTH_SYMBOLS, i);

    for (unsigned at = 0, previous = 0; at < symbol_count;) {
        unsigned symbol = read_length_symbol(&reader, code_lengths, codes);
        unsigned run = symbol <= LONGEST_CODE ? 1
                       : symbol == 16         ? 3 + read_bits(&reader, 2)
                       : symbol == 17         ? 3 + read_bits(&reader, 3)
                                              : 11 + read_bits(&reader, 7);
        previous = symbol <= LONGEST_CODE ? symbol : symbol == 16 ? previous : 0;
        memset(lengths + at, (int)previous, run);
        at += run;
    }
    return code_of(lengths, symbol_count, END_OF_BLOCK);
}

// Ends a stored block whose header bits, all zeros, lie before `output`.
static uint8_t *put_stored(uint8_t *output, Bytes plain) {
    store16(output, plain.size);
    store16(output + 2, ~plain.size);
    return mempcpy(output + 4, plain.data, plain.size);
}

// Only zeros follow the code that ends the block, so its last set bit tells where that is. If there is no such bit, or
// more than one block, the slice is stored instead.
static uint8_t *reopen(uint8_t *block, size_t size, Bytes slice) {
    unsigned code = (block[0] & BLOCK_HEADER_MASK) == (DYNAMIC | FINAL) ? end_of_block_code(block) : 0;
    if (code == 0) {
        block[0] = 0;
        return put_stored(block + 1, slice);
    }
    size_t last = size - 1;
    while (block[last] == 0)
        last--;
    size_t end_bit = 8 * last + log2_up(block[last] + 1U) + (unsigned)__builtin_ctz(code);
    block[0] &= (uint8_t)~FINAL;
    block[size] = 0;
    return put_stored(block + divide_up(end_bit + BLOCK_HEADER_BITS, 8), (Bytes){slice.data, 0});
}

size_t deflate_shard_bound(size_t size) {
    return divide_up(size, SLICE_SIZE) * (libdeflate_deflate_compress_bound(NULL, SLICE_SIZE) + SLICE_SLACK);
}

size_t deflate_shard(Bytes plain, bool is_last, uint8_t *output) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    if (!compressor)
        diag_fatal("out of memory: cannot compress");
    uint8_t *next = output;
    for (size_t at = 0; at < plain.size; at += SLICE_SIZE) {
        Bytes slice = {plain.data + at, min_u64(SLICE_SIZE, plain.size - at)};
        size_t size =
            libdeflate_deflate_compress(compressor, slice.data, slice.size, next, deflate_shard_bound(slice.size));
        next = is_last && at + slice.size == plain.size ? next + size : reopen(next, size, slice);
    }
    libdeflate_free_compressor(compressor);
    return (size_t)(next - output);
}
