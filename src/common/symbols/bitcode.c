// Since version 5, LLVM ends a bitcode file with a symbol table made for linkers, so the module need not be decoded.
// That table and its strings are blobs, each in a top-level block of its own.
#include "readers.h"

#define BITCODE_MAGIC "BC\xc0\xde"
#define WRAPPER_MAGIC "\xde\xc0\x17\x0b" // for Apple targets; then a version, an offset and a size

enum { STRING_TABLE_BLOCK = 23, SYMBOL_TABLE_BLOCK = 25 };
enum { ENTER_BLOCK = 1, DEFINE_ABBREVIATION = 2, FIRST_ABBREVIATION = 4 };
enum { TOP_LEVEL_WIDTH = 2, ENCODING_BLOB = 5, SMALLEST_BLOCK_SIZE = 12 };

// The layout of the symbol table. A string is an offset and a size; an array is an offset and a count.
enum { HEADER_SYMBOLS = 28, HEADER_TRIPLE = 44, HEADER_SIZE = 52, SYMBOL_FLAGS = 20, SYMBOL_SIZE = 24 };
enum { IS_UNDEFINED = 1 << 3, IS_WEAK = 1 << 4, IS_COMMON = 1 << 5, IS_GLOBAL = 1 << 10, IS_INTERNAL = 1 << 11 };

static const char corrupt[] = "LLVM bitcode is truncated or corrupt";

// Past the end it gives zeros, so one check after a run of reads is enough.
typedef struct {
    Bytes bytes;
    uint64_t position; // in bits
} BitReader;

static uint64_t read_bits(BitReader *reader, uint64_t count) {
    uint64_t value = 0;
    for (unsigned i = 0; i < min_u64(count, 32); i++, reader->position++)
        if (reader->position / 8 < reader->bytes.size)
            value |= (uint64_t)(reader->bytes.data[reader->position / 8] >> reader->position % 8 & 1) << i;
    return value;
}

// In chunks of `width` bits, whose top bit says that another follows.
static uint64_t read_variable(BitReader *reader, unsigned width) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += width - 1) {
        value |= read_bits(reader, width - 1) << shift;
        if (!read_bits(reader, 1))
            break;
    }
    return value;
}

static bool read_aligned_bytes(BitReader *reader, uint64_t size, Bytes *bytes) {
    uint64_t offset = align_up(reader->position, 32) / 8;
    reader->position = (offset + size) * 8;
    return part_of(reader->bytes, offset, size, bytes);
}

// The block defines one abbreviation, a literal record code and a blob, and then uses it.
static bool read_blob_block(Bytes block, uint64_t width, Bytes *blob) {
    BitReader reader = {block, 0};
    if (read_bits(&reader, width) != DEFINE_ABBREVIATION || read_variable(&reader, 5) != 2 || !read_bits(&reader, 1))
        return false;
    read_variable(&reader, 8);
    return !read_bits(&reader, 1) && read_bits(&reader, 3) == ENCODING_BLOB &&
           read_bits(&reader, width) == FIRST_ABBREVIATION &&
           read_aligned_bytes(&reader, read_variable(&reader, 6), blob);
}

// The strings that belong to the symbol table are the first after it.
static Error find_tables(Bytes bytes, Bytes *table, Bytes *strings) {
    BitReader reader = {bytes, 8 * strlen(BITCODE_MAGIC)};
    while (range_fits(reader.position / 8, SMALLEST_BLOCK_SIZE, bytes.size) &&
           read_bits(&reader, TOP_LEVEL_WIDTH) == ENTER_BLOCK) {
        uint64_t id = read_variable(&reader, 8), width = read_variable(&reader, 4);
        Bytes words, block;
        if (!read_aligned_bytes(&reader, 4, &words) ||
            !read_aligned_bytes(&reader, 4 * (uint64_t)load32(words.data), &block))
            return corrupt;
        if (id == SYMBOL_TABLE_BLOCK && !read_blob_block(block, width, table))
            return corrupt;
        if (id == STRING_TABLE_BLOCK && table->data)
            return read_blob_block(block, width, strings) ? NULL : corrupt;
    }
    return table->data ? corrupt
                       : "LLVM bitcode has no symbol table: it names no target, is cut short, or is from "
                         "before LLVM 5";
}

static bool read_string(const uint8_t *place, Bytes strings, Str *string) {
    Bytes part;
    if (!part_of(strings, load32(place), load32(place + 4), &part))
        return false;
    *string = (Str){(const char *)part.data, strnlen((const char *)part.data, part.size)};
    return true;
}

static ObjectFamily family_of(const char *triple) {
    if (strstr(triple, "-apple-") || strstr(triple, "-darwin"))
        return FAMILY_MACHO;
    return strstr(triple, "-windows") ? FAMILY_COFF : FAMILY_ELF;
}

bool is_bitcode(Bytes bytes) {
    return bytes_start_with(bytes, STR(BITCODE_MAGIC)) || bytes_start_with(bytes, STR(WRAPPER_MAGIC));
}

Error read_bitcode_symbols(Bytes bytes, ObjectSymbols *symbols) {
    symbols->is_lto = true;
    if (bytes_start_with(bytes, STR(WRAPPER_MAGIC)) &&
        (bytes.size < 16 || !part_of(bytes, load32(bytes.data + 8), load32(bytes.data + 12), &bytes)))
        return corrupt;
    Bytes table = {0}, strings = {0}, entries;
    Error error = find_tables(bytes, &table, &strings);
    if (error)
        return error;
    Str triple;
    if (table.size < HEADER_SIZE || !read_string(table.data + HEADER_TRIPLE, strings, &triple) ||
        !part_of(table, load32(table.data + HEADER_SYMBOLS),
                 SYMBOL_SIZE * (uint64_t)load32(table.data + HEADER_SYMBOLS + 4), &entries))
        return corrupt;
    symbols->family = family_of(arena_text(triple));

    for (const uint8_t *entry = entries.data; entry < entries.data + entries.size; entry += SYMBOL_SIZE) {
        uint32_t flags = load32(entry + SYMBOL_FLAGS);
        Str name;
        if (!read_string(entry, strings, &name))
            return corrupt;
        if ((flags & IS_GLOBAL) && !(flags & IS_INTERNAL))
            add_symbol(symbols, name,
                       flags & IS_COMMON ? SYMBOL_COMMON : symbol_kind(!(flags & IS_UNDEFINED), flags & IS_WEAK));
    }
    return NULL;
}
