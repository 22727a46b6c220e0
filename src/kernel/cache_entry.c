/* A file holds the header, the label and the payload, with nothing between or after them. */
#include "kernel/cache_entry.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
    FORMAT_VERSION = 1,
    MAX_LABEL_BYTES = 4096
};

static const char magic[8] = "jitney\0k";

/* Numbers are little-endian. */
typedef struct entry_header {
    char magic[8];
    uint32_t version;
    uint32_t label_size;
    uint64_t payload_size;
    jt_digest key;
    jt_digest checksum; /* of everything else in the file */
} entry_header;

_Static_assert(sizeof(entry_header) == 88, "the header has no padding");

static jt_digest checksum(const entry_header *header, const char *label, const void *payload)
{
    jt_hasher hasher = jt_hasher_start();
    jt_hasher_add(&hasher, header, offsetof(entry_header, checksum));
    jt_hasher_add(&hasher, label, le32toh(header->label_size));
    jt_hasher_add(&hasher, payload, le64toh(header->payload_size));
    return jt_hasher_finish(&hasher);
}

uint64_t jt_entry_bytes(const char *label, size_t payload_size)
{
    return sizeof(entry_header) + strnlen(label, MAX_LABEL_BYTES) + payload_size;
}

int jt_entry_write(int fd, const jt_digest *key, const char *label, const void *payload,
                   size_t payload_size)
{
    size_t label_size = strnlen(label, MAX_LABEL_BYTES);
    entry_header header = {.version = htole32(FORMAT_VERSION),
                           .label_size = htole32((uint32_t)label_size),
                           .payload_size = htole64(payload_size),
                           .key = *key};
    memcpy(header.magic, magic, sizeof magic);
    header.checksum = checksum(&header, label, payload);

    int problem = jt_fd_write(fd, &header, sizeof header);
    if (!problem)
        problem = jt_fd_write(fd, label, label_size);
    return problem ? problem : jt_fd_write(fd, payload, payload_size);
}

static int read_exactly(int fd, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, (char *)bytes + done, size - done);
        if (got == 0)
            return EBADMSG;
        if (got < 0 && errno != EINTR)
            return errno;
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

static int read_text(int fd, size_t size, jt_text *out)
{
    char *room = jt_text_extend(out, size);
    return room ? read_exactly(fd, room, size) : ENOMEM;
}

static bool header_fits(const entry_header *header, uint64_t file_bytes, const char *key_hex)
{
    char hex[65];
    jt_digest_hex(&header->key, hex);
    uint64_t label_size = le32toh(header->label_size), payload_size = le64toh(header->payload_size);
    return memcmp(header->magic, magic, sizeof magic) == 0 &&
           le32toh(header->version) == FORMAT_VERSION && jt_after(key_hex, hex) &&
           label_size <= MAX_LABEL_BYTES && payload_size <= JT_ENTRY_MAX_BYTES &&
           sizeof *header + label_size + payload_size == file_bytes;
}

static int read_parts(int fd, uint64_t file_bytes, const char *key_hex, jt_text *label,
                      jt_text *payload)
{
    entry_header header;
    int problem = read_exactly(fd, &header, sizeof header);
    if (problem)
        return problem;
    if (!header_fits(&header, file_bytes, key_hex))
        return EBADMSG;
    problem = read_text(fd, le32toh(header.label_size), label);
    if (!problem)
        problem = read_text(fd, le64toh(header.payload_size), payload);
    if (problem)
        return problem;
    jt_digest actual = checksum(&header, label->data, payload->data);
    return jt_digest_equal(&actual, &header.checksum) ? 0 : EBADMSG;
}

int jt_entry_read(int fd, uint64_t file_bytes, const char *key_hex, jt_text *label,
                  jt_text *payload)
{
    int problem = read_parts(fd, file_bytes, key_hex, label, payload);
    if (problem) {
        jt_text_free(label);
        jt_text_free(payload);
    }
    return problem;
}
