#include "base/hash.h"

#include <string.h>

/* FIPS 180-4: the fractional parts of the cube roots of the first 64 primes. */
static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t word, int by)
{
    return word >> by | word << (32 - by);
}

static void compress(uint32_t state[8], const uint8_t *block)
{
    uint32_t schedule[64];
    for (size_t i = 0; i < 16; i++, block += 4)
        schedule[i] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 |
                      (uint32_t)block[2] << 8 | block[3];
    for (size_t i = 16; i < 64; i++) {
        uint32_t far = schedule[i - 15], near = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
                      schedule[i - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }

    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (size_t i = 0; i < 64; i++) {
        uint32_t mixed = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                         round_constants[i] + schedule[i];
        uint32_t majority =
            (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + mixed;
        d = c, c = b, b = a, a = mixed + majority;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

jt_hasher jt_hasher_start(void)
{
    return (jt_hasher){.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

void jt_hasher_add(jt_hasher *hasher, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    while (size) {
        size_t filled = hasher->size % 64;
        size_t taken = size < 64 - filled ? size : 64 - filled;
        memcpy(hasher->block + filled, next, taken);
        if (filled + taken == 64)
            compress(hasher->state, hasher->block);
        hasher->size += taken;
        next += taken;
        size -= taken;
    }
}

void jt_hasher_field(jt_hasher *hasher, const void *bytes, size_t size)
{
    uint64_t length = size;
    jt_hasher_add(hasher, &length, sizeof length);
    jt_hasher_add(hasher, bytes, size);
}

void jt_hasher_string(jt_hasher *hasher, const char *string)
{
    jt_hasher_field(hasher, string, strlen(string));
}

jt_digest jt_hasher_finish(jt_hasher *hasher)
{
    uint8_t padding[72] = {0x80};
    size_t gap = 64 - (hasher->size + 8) % 64;
    for (size_t i = 0; i < 8; i++)
        padding[gap + i] = (uint8_t)(hasher->size * 8 >> (56 - 8 * i));
    jt_hasher_add(hasher, padding, gap + 8);

    jt_digest digest;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        digest.bytes[i] = (uint8_t)(hasher->state[i / 4] >> (24 - 8 * (i % 4)));
    return digest;
}

jt_digest jt_digest_of(const void *bytes, size_t size)
{
    jt_hasher hasher = jt_hasher_start();
    jt_hasher_add(&hasher, bytes, size);
    return jt_hasher_finish(&hasher);
}

bool jt_digest_equal(const jt_digest *left, const jt_digest *right)
{
    return memcmp(left->bytes, right->bytes, sizeof left->bytes) == 0;
}

void jt_digest_hex(const jt_digest *digest, char hex[65])
{
    for (size_t i = 0; i < 64; i++)
        hex[i] = "0123456789abcdef"[digest->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    hex[64] = '\0';
}
