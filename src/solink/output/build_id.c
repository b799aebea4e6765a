#include "output/build_id.h"

#include "diag.h"
#include "hash.h"
#include "output/digests.h"

#include <sys/random.h>

size_t build_id_size(const Options *options) {
    static const uint8_t sizes[] = {[BUILD_ID_NONE] = 0,  [BUILD_ID_FAST] = 20,   [BUILD_ID_MD5] = 16,
                                    [BUILD_ID_SHA1] = 20, [BUILD_ID_SHA256] = 32, [BUILD_ID_UUID] = 16};
    return options->build_id == BUILD_ID_LITERAL ? options->literal_build_id.size : sizes[options->build_id];
}

bool build_id_hashes_contents(const Options *options) {
    return options->build_id >= BUILD_ID_FAST && options->build_id <= BUILD_ID_SHA256;
}

void build_id_hash_piece(const Options *options, Bytes piece, Digest *digest) {
    if (is_standard_digest(options->build_id)) {
        standard_digest(options->build_id, piece, digest->bytes);
        return;
    }
    XXH128_hash_t hash = hash_bulk(piece);
    memcpy(digest->bytes, &hash, sizeof hash);
}

void build_id_write(const Options *options, const Digest *digests, size_t count, uint8_t *id) {
    size_t size = build_id_size(options);
    if (options->build_id == BUILD_ID_LITERAL) {
        memcpy(id, options->literal_build_id.data, size);
    } else if (options->build_id == BUILD_ID_UUID) {
        if (getentropy(id, size) != 0)
            diag_fatal("cannot make a random build id: %m");
        id[6] = (id[6] & 0x0f) | 0x40; // RFC 4122: version 4
        id[8] = (id[8] & 0x3f) | 0x80; // and its variant
    } else if (is_standard_digest(options->build_id)) {
        standard_digest(options->build_id, (Bytes){digests->bytes, count * sizeof *digests}, id);
    } else {
        XXH128_hash_t halves[] = {XXH3_128bits_withSeed(digests, count * sizeof *digests, 0),
                                  XXH3_128bits_withSeed(digests, count * sizeof *digests, 1)};
        memcpy(id, halves, size);
    }
}
