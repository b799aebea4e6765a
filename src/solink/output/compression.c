#include "output/compression.h"

#include "diag.h"
#include "output/deflate_shards.h"
#include "output/section_writer.h"
#include "parallel.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { SHARD_SIZE = 1 << 20, ZSTD_LEVEL = 1, HEADER_ALIGNMENT = 8 };

// Members that one task relocates.
typedef struct {
    Members members;
    uint8_t *plain;
} Batch;

typedef struct {
    Bytes plain, packed;
    bool is_last;
    uint32_t checksum;
} Shard;

typedef struct {
    OutputSection *section;
    size_t first_shard, end_shard;
} Candidate;

typedef struct {
    const Link *link;
    VECTOR(Candidate) candidates;
    VECTOR(Batch) batches;
    VECTOR(Shard) shards;
} Compressor;

static void add_candidate(Compressor *compressor, OutputSection *section) {
    uint64_t size = section->header.size;
    uint8_t *plain = NEW_ARRAY(uint8_t, size);
    Members all = section->members;
    for (size_t first = 0, next = 0; first < all.count; first = next) {
        while (next < all.count && all.items[next]->address - all.items[first]->address < SHARD_SIZE)
            next++;
        PUSH(compressor->batches,
             (Batch){{all.items + first, next - first}, plain + (all.items[first]->address - section->header.address)});
    }
    size_t first_shard = compressor->shards.count;
    for (uint64_t at = 0; at < size; at += SHARD_SIZE)
        PUSH(compressor->shards,
             (Shard){.plain = {plain + at, min_u64(SHARD_SIZE, size - at)}, .is_last = at + SHARD_SIZE >= size});
    PUSH(compressor->candidates, (Candidate){section, first_shard, compressor->shards.count});
}

static void relocate_task(void *context, size_t index) {
    const Compressor *compressor = context;
    const Batch *batch = &compressor->batches.items[index];
    const InputSection *last = batch->members.items[batch->members.count - 1];
    write_members(compressor->link, batch->members, batch->plain, 0, last->address + last->size);
}

// With zstd each shard is a frame, and a section may hold any number of those.
static void compress_task(void *context, size_t index) {
    const Compressor *compressor = context;
    Shard *shard = &compressor->shards.items[index];
    bool is_zlib = compressor->link->options->compress_debug == COMPRESS_ZLIB;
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

typedef struct {
    Members members;
    uint64_t size;
} Assembly;

static void append(Assembly *assembly, const void *data, size_t size) {
    InputSection *member = NEW(InputSection);
    *member = (InputSection){.data = data, .size = size, .address = assembly->size};
    assembly->members.items[assembly->members.count++] = member;
    assembly->size += size;
}

// A zlib stream (RFC 1950) has two bytes before the deflate data, and a big-endian checksum after.
static Assembly assemble(const Compressor *compressor, const Candidate *candidate) {
    static const uint8_t zlib_header[] = {0x78, 0x01};
    const ElfSection *plain = &candidate->section->header;
    bool is_zlib = compressor->link->options->compress_debug == COMPRESS_ZLIB;
    Assembly assembly = {{NEW_ARRAY(InputSection *, candidate->end_shard - candidate->first_shard + 3), 0}, 0};
    ElfCompression header = {is_zlib ? ELFCOMPRESS_ZLIB : ELF_COMPRESS_ZSTD, 0, plain->size, plain->alignment};
    append(&assembly, arena_copy(&header, sizeof header, sizeof header), sizeof header);
    if (is_zlib)
        append(&assembly, zlib_header, sizeof zlib_header);
    uLong checksum = 1;
    for (size_t i = candidate->first_shard; i < candidate->end_shard; i++) {
        const Shard *shard = &compressor->shards.items[i];
        append(&assembly, shard->packed.data, shard->packed.size);
        checksum = adler32_combine(checksum, shard->checksum, (z_off_t)shard->plain.size);
    }
    uint32_t trailer = __builtin_bswap32((uint32_t)checksum);
    if (is_zlib)
        append(&assembly, arena_copy(&trailer, sizeof trailer, sizeof trailer), sizeof trailer);
    return assembly;
}

static void replace_contents(Layout *layout, OutputSection *section, Assembly assembly) {
    ElfSection *described = &layout->image.sections.items[section->index].header;
    section->compressed = assembly.members;
    described->size = section->header.size = assembly.size;
    described->flags = section->header.flags |= SHF_COMPRESSED;
    described->alignment = section->header.alignment = HEADER_ALIGNMENT;
}

void compress_debug_sections(const Link *link, Layout *layout) {
    Compressor compressor = {.link = link};
    FOR_EACH (output, layout->order) {
        OutputSection *section = &layout->outputs[*output];
        if (section->is_present && !(section->header.flags & SHF_ALLOC) && section->header.type == SHT_PROGBITS &&
            starts_with(section->name, ".debug"))
            add_candidate(&compressor, section);
    }
    if (compressor.candidates.count == 0)
        return;
    parallel_for(compressor.batches.count, relocate_task, &compressor);
    diag_checkpoint();
    parallel_for(compressor.shards.count, compress_task, &compressor);
    FOR_EACH (candidate, compressor.candidates) {
        Assembly assembly = assemble(&compressor, candidate);
        if (assembly.size < candidate->section->header.size)
            replace_contents(layout, candidate->section, assembly);
    }

    const OutputSection *first = compressor.candidates.items[0].section;
    layout->file_size = elf_image_place(&layout->image, first->index, first->header.offset);
    copy_file_offsets(layout);
}
