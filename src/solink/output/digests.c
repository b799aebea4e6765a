#include "output/digests.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>

void standard_digest(BuildIdStyle style, Bytes input, uint8_t *digest) {
    if (style == BUILD_ID_MD5) {
        MD5_CTX state;
        MD5Init(&state);
        MD5Update(&state, input.data, input.size);
        MD5Final(digest, &state);
    } else if (style == BUILD_ID_SHA1) {
        SHA1_CTX state;
        SHA1Init(&state);
        SHA1Update(&state, input.data, input.size);
        SHA1Final(digest, &state);
    } else {
        SHA2_CTX state;
        SHA256Init(&state);
        SHA256Update(&state, input.data, input.size);
        SHA256Final(digest, &state);
    }
}
