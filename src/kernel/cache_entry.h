/* The format of one file in the disk cache. Functions give 0 or an errno value. */
#ifndef JT_KERNEL_CACHE_ENTRY_H
#define JT_KERNEL_CACHE_ENTRY_H

#include "base/hash.h"
#include "base/text.h"

/* No larger file is written or read. */
#define JT_ENTRY_MAX_BYTES ((uint64_t)256 << 20)

/* The size of the file that jt_entry_write makes. */
uint64_t jt_entry_bytes(const char *label, size_t payload_size);
int jt_entry_write(int fd, const jt_digest *key, const char *label, const void *payload,
                   size_t payload_size);
/* Fills the empty `label` and `payload`, or leaves them empty. EBADMSG: the file is damaged, has
 * another format, or belongs to a key other than the one that `key_hex` starts with. */
int jt_entry_read(int fd, uint64_t file_bytes, const char *key_hex, jt_text *label,
                  jt_text *payload);

#endif
