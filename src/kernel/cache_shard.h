/* The names in the disk cache's folders. An entry lies in the shard that is named by the first hex
 * digit of its key. Functions that return int give 0 or a problem, as in private_dir.h. */
#ifndef JT_KERNEL_CACHE_SHARD_H
#define JT_KERNEL_CACHE_SHARD_H

#include <time.h>

#include "base/hash.h"

#define JT_SHARD_COUNT 16

typedef struct jt_cache_name {
    char text[96];
} jt_cache_name;

typedef struct jt_cache_file {
    jt_cache_name name;
    uint64_t bytes;
    struct timespec last_used;
    unsigned shard;
    bool temporary;
} jt_cache_file;

/* Starts zeroed. The owner frees `items`. */
typedef struct jt_cache_files {
    jt_cache_file *items;
    size_t count;
    size_t capacity;
} jt_cache_files;

unsigned jt_shard_of(const jt_digest *key);
jt_cache_name jt_shard_name(unsigned shard);
/* Starts with the key in hex. */
jt_cache_name jt_shard_entry_name(const jt_digest *key);
/* Differs from call to call, among all the machines that share the folder. */
jt_cache_name jt_shard_temporary_name(const jt_digest *key);

/* Appends the files in the open shard `fd` that have one of those two forms of name. */
int jt_shard_list(int fd, unsigned shard, jt_cache_files *files);
/* Least recently used first. */
void jt_cache_files_sort(jt_cache_files *files);

#endif
