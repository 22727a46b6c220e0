#include "kernel/disk_cache.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/cache_shard.h"
#include "support/check.h"
#include "support/scratch.h"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    DAY = 24 * 60 * 60,
    OTHER_USER = 12345
};

static char noise[2 * MIB];
static jt_disk_cache *cache;
static atomic_int log_lines;

static void count_line(void *user, const char *line)
{
    (void)user, (void)line;
    log_lines++;
}

/* Replaces `cache`. */
static void open_cache(const char *dir, const char *limit_mb)
{
    static const jt_logger logger = {count_line, NULL};
    jt_disk_cache_free(cache);
    setenv("JITNEY_CACHE_MAX_MB", limit_mb, 1);
    CHECK_OK(jt_disk_cache_create(dir, &logger, &cache, &err));
    log_lines = 0;
}

/* The keys of n and n + 16 share a shard. */
static jt_digest key_of(int n)
{
    jt_digest key = jt_digest_of(&n, sizeof n);
    key.bytes[0] = (uint8_t)(n % 16 * 16);
    return key;
}

static void store(int n, size_t size)
{
    jt_digest key = key_of(n);
    jt_disk_cache_store(cache, &key, "sm_90 k", noise + n, size);
}

/* The payload's size, or -1 for a miss. */
static long load(int n)
{
    jt_digest key = key_of(n);
    jt_text payload = {0};
    bool hit = jt_disk_cache_load(cache, &key, &payload);
    CHECK(hit ? memcmp(jt_text_string(&payload), noise + n, payload.size) == 0 : !payload.data);
    long size = hit ? (long)payload.size : -1;
    jt_text_free(&payload);
    return size;
}

/* These paths are in the scratch folder, for a cache in its folder `dir`. */
static const char *file_in_shard(const char *dir, int n, jt_cache_name name)
{
    char relative[256];
    snprintf(relative, sizeof relative, "%s/kernels/%x/%s", dir, (unsigned)n % 16, name.text);
    return scratch_path(relative);
}

static const char *entry_path(const char *dir, int n)
{
    jt_digest key = key_of(n);
    return file_in_shard(dir, n, jt_shard_entry_name(&key));
}

static void set_age(const char *path, time_t seconds)
{
    struct timespec times[2] = {{time(NULL) - seconds, 0}, {time(NULL) - seconds, 0}};
    CHECK_INT(utimensat(AT_FDCWD, path, times, 0), 0);
}

static struct stat stat_of(const char *path)
{
    struct stat info;
    CHECK_INT(lstat(path, &info), 0);
    return info;
}

static size_t count_files(const char *relative)
{
    jt_strings names = {0};
    jt_dir_list(scratch_path(relative), &names);
    size_t count = names.count;
    jt_strings_free(&names);
    return count;
}

typedef struct totals {
    int entries, damaged;
    uint64_t bytes;
} totals;

static void add_entry(void *user, const jt_cache_entry *entry)
{
    totals *sum = user;
    sum->entries++;
    sum->damaged += !entry->label;
    sum->bytes += entry->bytes;
    if (entry->label)
        CHECK_STRING(entry->label, "sm_90 k");
}

static totals list(void)
{
    totals sum = {0};
    CHECK_OK(jt_disk_cache_list(cache, add_entry, &sum, &err));
    return sum;
}

static void test_choice_of_folder(void)
{
    setenv("JITNEY_CACHE_DIR", "/own", 1);
    setenv("XDG_CACHE_HOME", "/xdg", 1);
    setenv("HOME", "/home/me", 1);
    open_cache("relative", "");
    CHECK(*jt_disk_cache_dir(cache) == '/' && jt_ends_with(jt_disk_cache_dir(cache), "/relative"));
    open_cache(NULL, "");
    CHECK_STRING(jt_disk_cache_dir(cache), "/own");
    unsetenv("JITNEY_CACHE_DIR");
    open_cache(NULL, "");
    CHECK_STRING(jt_disk_cache_dir(cache), "/xdg/jitney");
    setenv("XDG_CACHE_HOME", "relative", 1);
    open_cache(NULL, "");
    CHECK_STRING(jt_disk_cache_dir(cache), "/home/me/.cache/jitney");
    unsetenv("HOME");
    open_cache(NULL, "");
    CHECK(!jt_disk_cache_dir(cache));
    store(0, 10);
    CHECK(load(0) == -1 && list().entries == 0 && log_lines == 1);
}

static void test_settings_and_unusable_folders(void)
{
    static const char *const bad_limits[] = {"-1", "1G", "1.5", "99999999999999999999"};
    for (size_t i = 0; i < JT_COUNT(bad_limits); i++) {
        jt_disk_cache *none;
        setenv("JITNEY_CACHE_MAX_MB", bad_limits[i], 1);
        CHECK_FAILS(jt_disk_cache_create("x", &(jt_logger){0}, &none, &err), "setting-invalid",
                    "JITNEY_CACHE_MAX_MB");
    }
    open_cache(scratch_path("off"), "0");
    store(0, 10);
    CHECK(load(0) == -1 && !jt_is_dir(scratch_path("off")));

    open_cache(scratch_write("a file", ""), "");
    store(0, 10);
    store(1, 10);
    CHECK(load(0) == -1 && log_lines == 1);
}

static void test_round_trip_whatever_the_umask(void)
{
    for (int i = 0; i < 2; i++) {
        open_cache(scratch_path("my cache/donn\xc3\xa9s"), "");
        CHECK(load(0) == -1 && list().entries == 0 && !jt_is_dir(scratch_path("my cache")));
        mode_t old = umask(i ? 0777 : 0);
        store(0, MIB);
        store(1, 0);
        umask(old);
        CHECK(load(0) == MIB && load(1) == 0 && load(16) == -1 && log_lines == 0);
        CHECK_INT(stat_of(scratch_path("my cache")).st_mode & 0777, 0700);
        CHECK_INT(stat_of(scratch_path("my cache/donn\xc3\xa9s/kernels/0")).st_mode & 0777, 0700);
        CHECK_INT(stat_of(entry_path("my cache/donn\xc3\xa9s", 0)).st_mode & 0777, 0600);
        jt_dir_remove(scratch_path("my cache"));
    }
}

static void expect_damaged_then_mended(int n)
{
    CHECK(load(n) == -1 && list().damaged == 1);
    store(n, 20);
    CHECK_INT(load(n), 20);
}

static void test_damage_is_a_miss(void)
{
    open_cache(scratch_path("damage"), "");
    store(0, 20);
    const char *path = entry_path("damage", 0);
    off_t size = stat_of(path).st_size;
    for (off_t at = 0; at < size; at++) {
        int fd = open(path, O_RDWR);
        unsigned char byte;
        CHECK_INT(pread(fd, &byte, 1, at), 1);
        byte ^= (unsigned char)(1 + rand() % 255);
        CHECK(pwrite(fd, &byte, 1, at) == 1 && close(fd) == 0);
        expect_damaged_then_mended(0);
        CHECK_INT(truncate(path, at), 0);
        expect_damaged_then_mended(0);
    }
    CHECK_INT(truncate(path, size + 1), 0);
    expect_damaged_then_mended(0);
    CHECK_INT(rename(path, entry_path("damage", 16)), 0);
    expect_damaged_then_mended(16);
    CHECK_INT(mkfifo(path, 0600), 0);
    expect_damaged_then_mended(0);
}

static void test_only_private_places_are_used(void)
{
    open_cache(scratch_path("private"), "");
    store(0, 20);
    const char *places[] = {scratch_path("private/kernels"), scratch_path("private/kernels/0"),
                            entry_path("private", 0)};
    for (size_t i = 0; i < JT_COUNT(places); i++) {
        for (mode_t others = 0002; others <= 0020; others *= 8) {
            CHECK_INT(chmod(places[i], 0700 | others), 0);
            CHECK_INT(load(0), -1);
            if (jt_is_dir(places[i])) {
                store(16, 20);
                CHECK_INT(count_files("private/kernels/0"), 1);
                CHECK_FAILS(jt_disk_cache_clean(cache, NULL, NULL, &err), "file-access", places[i]);
            }
        }
        CHECK_INT(chmod(places[i], 0700), 0);
        if (chown(places[i], OTHER_USER, (gid_t)-1) == 0) { /* only root can */
            CHECK_INT(load(0), -1);
            CHECK_INT(chown(places[i], geteuid(), (gid_t)-1), 0);
        }
        CHECK_INT(load(0), 20);
    }
    const char *moved = scratch_path("moved");
    for (size_t i = 1; i < JT_COUNT(places); i++) {
        CHECK(rename(places[i], moved) == 0 && symlink(moved, places[i]) == 0);
        CHECK_INT(load(0), -1);
        store(0, 30);
        CHECK(unlink(places[i]) == 0 && rename(moved, places[i]) == 0);
        CHECK_INT(load(0), 20);
    }
}

static void test_least_recently_used_go_first(void)
{
    open_cache(scratch_path("small"), "1");
    for (int n = 0; n < 3; n++) {
        store(n, 300 * KIB);
        set_age(entry_path("small", n), (9 - n) * DAY);
    }
    CHECK(load(0) > 0);
    store(3, 300 * KIB);
    CHECK(load(0) > 0 && load(1) == -1 && load(2) > 0 && load(3) > 0 && log_lines == 1);

    set_age(entry_path("small", 0), 30);
    time_t recent = stat_of(entry_path("small", 0)).st_mtime;
    CHECK(load(0) > 0 && stat_of(entry_path("small", 0)).st_mtime == recent);

    store(4, MIB);
    CHECK(load(4) == -1 && list().entries == 3);
    for (int n = 5; n < 50; n++) {
        long size = rand() % (n % 4 ? 100 * KIB : 1000 * KIB);
        store(n, (size_t)size);
        CHECK(load(n) == size && list().bytes <= MIB);
    }
}

/* Sparse files stand in for large entries. */
static void test_large_limits_are_shared_out(void)
{
    open_cache(scratch_path("large"), "");
    for (int n = 0; n < 48; n++) {
        store(n, 10);
        CHECK_INT(truncate(entry_path("large", n), 15 * MIB), 0);
        set_age(entry_path("large", n), (99 - n) * DAY);
    }
    store(48, MIB);
    CHECK_INT(list().entries, 49);

    open_cache(scratch_path("large"), "256");
    store(49, MIB / 2);
    CHECK(list().bytes <= 256 * MIB && load(49) == MIB / 2 && load(48) == MIB);
    CHECK(jt_is_file(entry_path("large", 47)) && !jt_is_file(entry_path("large", 31)));
}

static void die(int signal_number)
{
    (void)signal_number;
    raise(SIGKILL);
}

static void test_a_kill_in_the_middle_of_a_store(void)
{
    open_cache(scratch_path("killed"), "");
    store(0, 20);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){KIB, KIB});
        store(0, MIB);
        _Exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    CHECK(load(0) == 20 && list().entries == 1);

    jt_digest key = key_of(0);
    const char *abandoned = file_in_shard("killed", 0, jt_shard_temporary_name(&key));
    CHECK_INT(jt_file_create(abandoned, "", 0), 0);
    set_age(abandoned, DAY);
    store(0, MIB);
    CHECK(load(0) == MIB && !jt_is_file(abandoned));
    CHECK_INT(count_files("killed/kernels/0"), 2); /* a young temporary may still have a writer */

    scratch_write("killed/kernels/0/notes.bin", "mine");
    scratch_write("killed/other", "mine");
    totals removed = {0};
    CHECK_OK(jt_disk_cache_clean(cache, add_entry, &removed, &err));
    CHECK(removed.entries == 1 && removed.bytes > MIB && load(0) == -1);
    CHECK(count_files("killed/kernels/0") == 1 && jt_is_file(scratch_path("killed/other")));
}

static void *race(void *unused)
{
    for (int round = 1; round <= 20; round++) {
        store(round % 2, (size_t)round * KIB);
        CHECK(load(round % 2) >= KIB);
    }
    return unused;
}

static void test_processes_and_threads_race(void)
{
    open_cache(scratch_path("race/a/b"), "");
    for (int i = 0; i < 16; i++) {
        if (fork() == 0) {
            pthread_t thread;
            CHECK_INT(pthread_create(&thread, NULL, race, NULL), 0);
            race(NULL);
            pthread_join(thread, NULL);
            _Exit(log_lines != 0);
        }
    }
    for (int i = 0, status; i < 16; i++)
        CHECK(wait(&status) > 0 && status == 0);
    CHECK(list().entries == 2 && count_files("race/a/b/kernels/0") == 1);
}

int main(void)
{
    unsigned seed = (unsigned)time(NULL);
    printf("seed %u\n", seed);
    srand(seed);
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)rand();
    RUN(test_choice_of_folder);
    RUN(test_settings_and_unusable_folders);
    RUN(test_round_trip_whatever_the_umask);
    RUN(test_damage_is_a_miss);
    RUN(test_only_private_places_are_used);
    RUN(test_least_recently_used_go_first);
    RUN(test_large_limits_are_shared_out);
    RUN(test_a_kill_in_the_middle_of_a_store);
    RUN(test_processes_and_threads_race);
    jt_disk_cache_free(cache);
    return 0;
}
