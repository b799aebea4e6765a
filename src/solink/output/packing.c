#include "output/packing.h"

#include "diag.h"
#include "output/deflate_shards.h"
#include "parallel.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { LARGEST_SHARD = 2 << 20, ZSTD_LEVEL = 1, HEADER_ALIGNMENT = 8 };

typedef struct {
    bool is_zlib, ends_section;
    Bytes plain;
    Shards shards;
} Stretch;

// With zstd each shard is a frame, and a section may hold any number of those.
static void pack_task(void *context, size_t index) {
    const Stretch *stretch = context;
    Range range = task_range(index, LARGEST_SHARD, stretch->plain.size);
    Bytes plain = {stretch->plain.data + range.begin, range.end - range.begin};
    bool is_last = stretch->ends_section && range.end == stretch->plain.size;
    size_t room = (stretch->is_zlib ? deflate_shard_bound : ZSTD_compressBound)(plain.size);
    uint8_t *scratch = scratch_alloc(room);
    size_t size = stretch->is_zlib ? deflate_shard(plain, is_last, scratch)
                                   : ZSTD_compress(scratch, room, plain.data, plain.size, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        diag_fatal("cannot compress: %s", ZSTD_getErrorName(size));
    stretch->shards.items[index] = (Shard){{arena_copy(scratch, size, size), size},
                                           plain.size,
                                           stretch->is_zlib ? libdeflate_adler32(1, plain.data, plain.size) : 0};
    free(scratch);
}

Shards pack_stretch(Compression style, Bytes plain, bool ends_section) {
    size_t count = divide_up(plain.size, LARGEST_SHARD);
    Stretch stretch = {style == COMPRESS_ZLIB, ends_section, plain, {NEW_ARRAY(Shard, count), count, count}};
    parallel_for(count, pack_task, &stretch);
    return stretch.shards;
}

static void add_copy(SectionParts *parts, const void *data, size_t size) {
    PUSH(*parts, (Bytes){arena_copy(data, size, size), size});
}

// A zlib stream (RFC 1950) has two bytes before the deflate data, and a big-endian checksum after.
SectionParts join_shards(Compression style, Shards shards, ElfSection *header) {
    bool is_zlib = style == COMPRESS_ZLIB;
    SectionParts parts = {0};
    ElfCompression format = {is_zlib ? ELFCOMPRESS_ZLIB : ELF_COMPRESS_ZSTD, 0, header->size, header->alignment};
    add_copy(&parts, &format, sizeof format);
    if (is_zlib)
        add_copy(&parts, "\x78\x01", 2);
    uLong checksum = 1;
    FOR_EACH (shard, shards) {
        PUSH(parts, shard->packed);
        checksum = adler32_combine(checksum, shard->checksum, (z_off_t)shard->plain_size);
    }
    if (is_zlib)
        add_copy(&parts, &(uint32_t){__builtin_bswap32((uint32_t)checksum)}, sizeof(uint32_t));

    uint64_t size = 0;
    FOR_EACH (part, parts)
        size += part->size;
    if (size >= header->size)
        return (SectionParts){0};
    header->flags |= SHF_COMPRESSED;
    header->alignment = HEADER_ALIGNMENT;
    header->size = size;
    return parts;
}
