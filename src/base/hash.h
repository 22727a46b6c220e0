/* SHA-256, for cache keys and checksums. */
#ifndef JT_BASE_HASH_H
#define JT_BASE_HASH_H

#include <jitney/api.h>

typedef struct jt_digest {
    uint8_t bytes[32];
} jt_digest;

typedef struct jt_hasher {
    uint32_t state[8];
    uint8_t block[64];
    uint64_t size;
} jt_hasher;

jt_hasher jt_hasher_start(void);
void jt_hasher_add(jt_hasher *hasher, const void *bytes, size_t size);
/* Both add the length first, so that "ab", "c" and "a", "bc" differ. */
void jt_hasher_field(jt_hasher *hasher, const void *bytes, size_t size);
void jt_hasher_string(jt_hasher *hasher, const char *string);
jt_digest jt_hasher_finish(jt_hasher *hasher);

jt_digest jt_digest_of(const void *bytes, size_t size);
bool jt_digest_equal(const jt_digest *left, const jt_digest *right);
void jt_digest_hex(const jt_digest *digest, char hex[65]);

#endif
