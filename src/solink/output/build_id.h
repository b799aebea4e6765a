// The build id: a digest of the digests of the file's pieces, so that pieces can be hashed apart, and while they are
// still in the cache. The pieces do not depend on the threads.
#pragma once

#include "options/options.h"

typedef struct {
    uint8_t bytes[32];
} Digest;

// In bytes; 0 if there is to be none.
size_t build_id_size(const Options *options);

bool build_id_hashes_contents(const Options *options);

void build_id_hash_piece(const Options *options, Bytes piece, Digest *digest);

void build_id_write(const Options *options, const Digest *digests, size_t count, uint8_t *id);
