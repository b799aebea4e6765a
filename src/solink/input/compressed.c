#include "input/compressed.h"

#include "arena.h"

#include <inttypes.h>
#include <libdeflate.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

// A .zdebug section starts with "ZLIB" and its size, big-endian.
enum { LEGACY_MAGIC_SIZE = 4, LEGACY_HEADER_SIZE = 12 };

// The most that one byte can stand for. Deflate repeats 258 bytes with 2 bits, and zstd 128 KiB with 4 bytes.
enum { BEST_ZLIB_RATIO = 1032, BEST_ZSTD_RATIO = 32768 };

static bool expand_zlib(Bytes stream, uint8_t *output, size_t size) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool is_whole = decompressor && libdeflate_zlib_decompress(decompressor, stream.data, stream.size, output, size,
                                                               NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_whole;
}

static bool expand_zstd(Bytes stream, uint8_t *output, size_t size) {
    return ZSTD_decompress(output, size, stream.data, stream.size) == size;
}

// The frames of zstd state their own sizes too.
static uint64_t most_held(Bytes stream, bool is_zlib) {
    return is_zlib ? stream.size * BEST_ZLIB_RATIO
                   : min_u64(stream.size * BEST_ZSTD_RATIO, ZSTD_decompressBound(stream.data, stream.size));
}

static Error expand(SectionView *section, ElfCompression format, size_t header_size) {
    Bytes stream = {section->contents.data + header_size, section->contents.size - header_size};
    bool is_zlib = format.type == ELFCOMPRESS_ZLIB;
    if (!is_zlib && format.type != ELF_COMPRESS_ZSTD)
        return arena_format("section %s is compressed in an unknown way (%u)", section->name, format.type);
    if (format.size > most_held(stream, is_zlib))
        return arena_format("corrupt compressed section %s: %zu bytes cannot hold %" PRIu64, section->name, stream.size,
                            format.size);
    uint8_t *plain = NEW_ARRAY(uint8_t, format.size);
    if (!(is_zlib ? expand_zlib : expand_zstd)(stream, plain, format.size))
        return arena_format("corrupt compressed section %s: it does not expand to its stated size", section->name);
    section->contents = (Bytes){plain, format.size};
    section->header.size = format.size;
    section->header.alignment = format.alignment;
    section->header.flags &= ~(uint64_t)SHF_COMPRESSED;
    return NULL;
}

Error expand_section(SectionView *section) {
    const Bytes contents = section->contents;
    if (section->header.flags & SHF_ALLOC)
        return arena_format("corrupt section table: %s is both loaded and compressed", section->name);
    if (section->header.flags & SHF_COMPRESSED)
        return contents.size < sizeof(ElfCompression)
                   ? arena_format("corrupt compressed section %s: its header is cut short", section->name)
                   : expand(section, *(const ElfCompression *)contents.data, sizeof(ElfCompression));

    if (contents.size < LEGACY_HEADER_SIZE || !bytes_start_with(contents, STR("ZLIB")))
        return arena_format("corrupt compressed section %s: it has no header", section->name);
    ElfCompression format = {.type = ELFCOMPRESS_ZLIB,
                             .size = __builtin_bswap64(load64(contents.data + LEGACY_MAGIC_SIZE)),
                             .alignment = section->header.alignment};
    Error error = expand(section, format, LEGACY_HEADER_SIZE);
    section->name = arena_format(".%s", section->name + strlen(".z"));
    return error;
}
