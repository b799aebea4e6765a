#include "hash.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

XXH128_hash_t hash_bulk(Bytes bytes) {
#ifdef __x86_64__
    if (CPU_FEATURE_ACTIVE(AVX2))
        return hash_bulk_avx2(bytes);
#endif
    return XXH3_128bits(bytes.data, bytes.size);
}
