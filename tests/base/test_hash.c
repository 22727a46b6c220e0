#include "base/hash.h"
#include "support/check.h"

static void check_digest(jt_digest digest, const char *expected)
{
    char hex[65];
    jt_digest_hex(&digest, hex);
    CHECK_STRING(hex, expected);
}

static void the_standards_examples_match(void)
{
    const char *two_blocks = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
    check_digest(jt_digest_of(NULL, 0),
                 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    check_digest(jt_digest_of("abc", 3),
                 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    check_digest(jt_digest_of(two_blocks, strlen(two_blocks)),
                 "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

static void uneven_pieces_give_the_same_digest(void)
{
    char letters[200];
    memset(letters, 'a', sizeof letters);
    jt_hasher hasher = jt_hasher_start();
    for (size_t left = 1000000, step = 0; left; step++) {
        size_t size = step % sizeof letters < left ? step % sizeof letters : left;
        jt_hasher_add(&hasher, letters, size);
        left -= size;
    }
    check_digest(jt_hasher_finish(&hasher),
                 "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

/* The expected value is Python's:
 * sha256(b"".join(sha256(bytes(range(n))).digest() for n in range(200))) */
static void every_length_is_padded_rightly(void)
{
    uint8_t bytes[200] = {0};
    jt_hasher all = jt_hasher_start();
    for (size_t size = 0; size < sizeof bytes; size++) {
        jt_digest digest = jt_digest_of(bytes, size);
        jt_hasher_add(&all, digest.bytes, sizeof digest.bytes);
        bytes[size] = (uint8_t)size;
    }
    check_digest(jt_hasher_finish(&all),
                 "ba7b0fcea7d10c06b855b43d2b4dce1e3e842fff6be0acefb0faf4f2dd05bb47");
}

static jt_digest of_fields(const char *first, const char *second)
{
    jt_hasher hasher = jt_hasher_start();
    jt_hasher_string(&hasher, first);
    jt_hasher_string(&hasher, second);
    return jt_hasher_finish(&hasher);
}

static void fields_keep_their_borders(void)
{
    jt_digest one = of_fields("ab", "c"), same = of_fields("ab", "c"), other = of_fields("a", "bc");
    CHECK(jt_digest_equal(&one, &same) && !jt_digest_equal(&one, &other));
}

int main(void)
{
    RUN(the_standards_examples_match);
    RUN(uneven_pieces_give_the_same_digest);
    RUN(every_length_is_padded_rightly);
    RUN(fields_keep_their_borders);
    return 0;
}
