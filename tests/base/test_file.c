#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/check.h"
#include "support/scratch.h"

static void check_owned(char *actual, const char *expected)
{
    CHECK_STRING(actual, expected);
    free(actual);
}

static void bytes_come_back_as_written(void)
{
    static unsigned char bytes[200000];
    srand((unsigned)getpid());
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)rand();
    const char *path = scratch_path("a/b/data");
    CHECK_INT(jt_file_create(path, bytes, sizeof bytes), 0);
    CHECK_INT(jt_file_create(path, "", 0), EEXIST);
    struct stat info;
    CHECK(stat(path, &info) == 0 && (info.st_mode & 077) == 0);

    jt_text text = {0};
    jt_text_add(&text, ">");
    CHECK_INT(jt_file_read(path, sizeof bytes, &text), 0);
    CHECK(text.size == 1 + sizeof bytes && memcmp(text.data + 1, bytes, sizeof bytes) == 0);
    CHECK_INT(jt_file_read(path, sizeof bytes - 1, &text), EFBIG);
    CHECK_INT(jt_file_read(scratch_path("a"), 100, &text), EISDIR);
    CHECK_INT(jt_file_read(scratch_path("none"), 100, &text), ENOENT);
    jt_text_free(&text);
}

static char *stamp(const char *path)
{
    jt_text text = {0};
    jt_file_stamp(path, &text);
    return jt_text_take(&text);
}

static void a_stamp_holds_size_and_time(void)
{
    const char *path = scratch_write("stamped", "abc");
    const struct timespec times[] = {{0, 0}, {1000, 0}};
    CHECK_INT(utimensat(AT_FDCWD, path, times, 0), 0);
    check_owned(stamp(path), "3@1000.000000000");
    check_owned(stamp(scratch_path("none")), "absent");
}

static void folders_are_made_and_listed(void)
{
    CHECK_INT(jt_dir_create(scratch_path("list//b/deep/"), 0700), 0);
    CHECK_INT(jt_dir_create(scratch_path("list/b"), 0700), 0);
    const char *file = scratch_write("list/.a", "");
    CHECK(jt_is_file(file) && !jt_is_dir(file) && !jt_is_file(scratch_path("list")));
    CHECK(jt_dir_create(scratch_path("list/.a/under"), 0700) != 0);
    CHECK_INT(jt_dir_create("", 0700), ENOENT);
    jt_strings names = {0};
    jt_dir_list(scratch_path("none"), &names);
    jt_dir_list(scratch_path("list"), &names);
    CHECK_INT(names.count, 2);
    CHECK_STRING(names.items[0], ".a");
    CHECK_STRING(names.items[1], "b");
    jt_strings_free(&names);
}

static void removal_follows_no_link(void)
{
    const char *kept = scratch_write("kept/file", "");
    scratch_write("doomed/deep/file", "");
    CHECK_INT(symlink(scratch_path("kept"), scratch_path("doomed/link")), 0);
    jt_dir_remove(scratch_path("doomed"));
    CHECK(!jt_is_dir(scratch_path("doomed")) && jt_is_file(kept));
}

static void a_bad_tmpdir_is_passed_over(void)
{
    char *path;
    setenv("TMPDIR", scratch_path("kept"), 1);
    CHECK_OK(jt_dir_temporary(&path, &err));
    CHECK(jt_after(path, scratch_path("kept/")) && jt_is_dir(path));
    free(path);
    setenv("TMPDIR", scratch_path("none"), 1);
    CHECK_OK(jt_dir_temporary(&path, &err));
    CHECK_INT(rmdir(path), 0);
    free(path);
}

static void paths_are_completed_and_cut(void)
{
    CHECK_INT(chdir("/dev"), 0);
    check_owned(jt_path_absolute("a/b"), "/dev/a/b");
    check_owned(jt_path_absolute("."), "/dev");
    check_owned(jt_path_absolute("/a"), "/a");
    check_owned(jt_path_parent("/a/b"), "/a");
    check_owned(jt_path_parent("/a"), "/");
    check_owned(jt_path_parent("a"), ".");
}

int main(void)
{
    RUN(bytes_come_back_as_written);
    RUN(a_stamp_holds_size_and_time);
    RUN(folders_are_made_and_listed);
    RUN(removal_follows_no_link);
    RUN(a_bad_tmpdir_is_passed_over);
    RUN(paths_are_completed_and_cut);
    return 0;
}
