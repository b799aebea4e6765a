#include "output/packing.h"

#include "diag.h"
#include "output/deflate_shards.h"
#include "parallel.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { SHARD_SIZE = 1 << 20, ZSTD_LEVEL = 1, HEADER_ALIGNMENT = 8 };

typedef struct {
    Bytes plain, packed;
    bool is_last;
    uint32_t checksum;
} Shard;

typedef struct {
    bool is_zlib;
    VECTOR(Shard) shards;
} Packer;

// With zstd each shard is a frame, and a section may hold any number of those.
static void compress_task(void *context, size_t index) {
    const Packer *packer = context;
    Shard *shard = &packer->shards.items[index];
    bool is_zlib = packer->is_zlib;
    size_t room = (is_zlib ? deflate_shard_bound : ZSTD_compressBound)(shard->plain.size);
    uint8_t *scratch = malloc(room);
    if (!scratch)
        diag_fatal("out of memory: cannot compress");
    size_t size = is_zlib ? deflate_shard(shard->plain, shard->is_last, scratch)
                          : ZSTD_compress(scratch, room, shard->plain.data, shard->plain.size, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        diag_fatal("cannot compress: %s", ZSTD_getErrorName(size));
    shard->packed = (Bytes){arena_copy(scratch, size, size), size};
    free(scratch);
    if (is_zlib)
        shard->checksum = libdeflate_adler32(1, shard->plain.data, shard->plain.size);
}

static void add_copy(Packing *section, const void *data, size_t size) {
    PUSH(section->parts, (Bytes){arena_copy(data, size, size), size});
}

// A zlib stream (RFC 1950) has two bytes before the deflate data, and a big-endian checksum after.
static void assemble(const Packer *packer, Packing *section, size_t *next_shard) {
    ElfCompression header = {packer->is_zlib ? ELFCOMPRESS_ZLIB : ELF_COMPRESS_ZSTD, 0, section->header.size,
                             section->header.alignment};
    add_copy(section, &header, sizeof header);
    if (packer->is_zlib)
        add_copy(section, "\x78\x01", 2);
    uLong checksum = 1;
    for (uint64_t at = 0; at < header.size; at += SHARD_SIZE) {
        const Shard *shard = &packer->shards.items[(*next_shard)++];
        PUSH(section->parts, shard->packed);
        checksum = adler32_combine(checksum, shard->checksum, (z_off_t)shard->plain.size);
    }
    if (packer->is_zlib)
        add_copy(section, &(uint32_t){__builtin_bswap32((uint32_t)checksum)}, sizeof(uint32_t));

    section->header.flags |= SHF_COMPRESSED;
    section->header.alignment = HEADER_ALIGNMENT;
    section->header.size = 0;
    FOR_EACH (part, section->parts)
        section->header.size += part->size;
}

void pack_sections(Compression style, Packings *sections) {
    Packer packer = {.is_zlib = style == COMPRESS_ZLIB};
    FOR_EACH (section, *sections)
        for (uint64_t at = 0, size = section->header.size; at < size; at += SHARD_SIZE)
            PUSH(packer.shards, (Shard){.plain = {section->plain + at, min_u64(SHARD_SIZE, size - at)},
                                        .is_last = at + SHARD_SIZE >= size});
    parallel_for(packer.shards.count, compress_task, &packer);

    size_t next_shard = 0, kept = 0;
    FOR_EACH (section, *sections) {
        uint64_t plain_size = section->header.size;
        assemble(&packer, section, &next_shard);
        if (section->header.size < plain_size)
            sections->items[kept++] = *section;
    }
    sections->count = kept;
}
