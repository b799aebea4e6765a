#include "hash.h"

XXH128_hash_t hash_bulk_avx2(Bytes bytes) {
    return XXH3_128bits(bytes.data, bytes.size);
}
