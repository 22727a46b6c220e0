#include "kernel/cache_shard.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEY_DIGITS = 64,
    NONCE_DIGITS = 24
};

static const char hex_digits[] = "0123456789abcdef";

unsigned jt_shard_of(const jt_digest *key)
{
    return key->bytes[0] / 16u;
}

jt_cache_name jt_shard_name(unsigned shard)
{
    return (jt_cache_name){{hex_digits[shard]}};
}

jt_cache_name jt_shard_entry_name(const jt_digest *key)
{
    jt_cache_name name;
    jt_digest_hex(key, name.text);
    memcpy(name.text + KEY_DIGITS, ".bin", sizeof ".bin");
    return name;
}

jt_cache_name jt_shard_temporary_name(const jt_digest *key)
{
    /* The time and the thread's identity serve where a sandbox refuses random bytes. */
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t seed[6] = {now.tv_sec, now.tv_nsec, getpid(), (int64_t)(uintptr_t)&now};
    if (getrandom(seed + 4, 2 * sizeof *seed, GRND_NONBLOCK) < 0)
        seed[4] = errno;
    jt_digest nonce = jt_digest_of(seed, sizeof seed);

    char key_hex[65], nonce_hex[65];
    jt_digest_hex(key, key_hex);
    jt_digest_hex(&nonce, nonce_hex);
    jt_cache_name name;
    snprintf(name.text, sizeof name.text, "%s%.*s.tmp", key_hex, NONCE_DIGITS, nonce_hex);
    return name;
}

static bool has_form(const char *name, size_t digits, const char *suffix)
{
    return strspn(name, hex_digits) == digits && strcmp(name + digits, suffix) == 0;
}

static int add_file(int fd, unsigned shard, const char *name, jt_cache_files *files)
{
    bool temporary = has_form(name, KEY_DIGITS + NONCE_DIGITS, ".tmp");
    struct stat info;
    if (!(temporary || has_form(name, KEY_DIGITS, ".bin")) ||
        fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(info.st_mode))
        return 0;
    if (files->count == files->capacity) {
        size_t capacity = 2 * files->capacity + 64;
        jt_cache_file *items = reallocarray(files->items, capacity, sizeof *items);
        if (!items)
            return ENOMEM;
        files->items = items;
        files->capacity = capacity;
    }
    jt_cache_file *file = &files->items[files->count++];
    *file = (jt_cache_file){.bytes = (uint64_t)info.st_size,
                            .last_used = info.st_mtim,
                            .shard = shard,
                            .temporary = temporary};
    memcpy(file->name.text, name, strnlen(name, sizeof file->name.text - 1));
    return 0;
}

int jt_shard_list(int fd, unsigned shard, jt_cache_files *files)
{
    int own_fd = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (own_fd < 0)
        return errno;
    DIR *dir = fdopendir(own_fd);
    if (!dir) {
        close(own_fd);
        return ENOMEM;
    }
    int problem;
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(dir);
        problem = entry ? add_file(fd, shard, entry->d_name, files) : errno;
    } while (entry && !problem);
    closedir(dir);
    return problem;
}

static int compare_last_use(const void *left_file, const void *right_file)
{
    const jt_cache_file *left = left_file, *right = right_file;
    if (left->last_used.tv_sec != right->last_used.tv_sec)
        return left->last_used.tv_sec < right->last_used.tv_sec ? -1 : 1;
    if (left->last_used.tv_nsec != right->last_used.tv_nsec)
        return left->last_used.tv_nsec < right->last_used.tv_nsec ? -1 : 1;
    return strcmp(left->name.text, right->name.text);
}

void jt_cache_files_sort(jt_cache_files *files)
{
    if (files->count)
        qsort(files->items, files->count, sizeof *files->items, compare_last_use);
}
