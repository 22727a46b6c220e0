#include "kernel/private_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Checks what was opened, not its name, so that nothing can be swapped in between. An access list
 * that lets others write shows in the group's bits. */
static int open_checked(int parent, const char *name, int flags, struct stat *info, int *fd)
{
    *fd = openat(parent, name, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (*fd < 0)
        return (flags & O_NOFOLLOW) && (errno == ELOOP || errno == ENOTDIR) ? JT_NOT_PRIVATE
                                                                            : errno;
    int problem = fstat(*fd, info) == 0 ? 0 : errno;
    if (!problem && (info->st_uid != geteuid() || (info->st_mode & (S_IWGRP | S_IWOTH)) ||
                     !((flags & O_DIRECTORY) || S_ISREG(info->st_mode))))
        problem = JT_NOT_PRIVATE;
    if (problem) {
        close(*fd);
        *fd = -1;
    }
    return problem;
}

static int make_dir(int parent, const char *name)
{
    struct stat info;
    if (mkdirat(parent, name, S_IRWXU) != 0) {
        /* Some file systems report a missing permission before they report an existing name. */
        int problem = errno;
        return problem == EEXIST || fstatat(parent, name, &info, 0) == 0 ? 0 : problem;
    }
    bool masked = fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(info.st_mode) &&
                  (info.st_mode & S_IRWXU) != S_IRWXU;
    return masked && fchmodat(parent, name, S_IRWXU, 0) != 0 ? errno : 0;
}

/* Unlike jt_dir_create, this overrides the umask. */
static int make_dirs(const char *path)
{
    char *partial = strdup(path);
    int problem = partial ? 0 : ENOMEM;
    for (char *end = partial; !problem && *end;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = '\0';
        problem = make_dir(AT_FDCWD, partial);
        *end = separator;
    }
    free(partial);
    return problem;
}

int jt_private_root_open(const char *path, bool create, int *fd)
{
    struct stat info;
    int problem = open_checked(AT_FDCWD, path, O_DIRECTORY, &info, fd);
    if (problem != ENOENT || !create)
        return problem;
    problem = make_dirs(path);
    return problem ? problem : open_checked(AT_FDCWD, path, O_DIRECTORY, &info, fd);
}

int jt_private_dir_open(int parent, const char *name, bool create, int *fd)
{
    struct stat info;
    int problem = open_checked(parent, name, O_DIRECTORY | O_NOFOLLOW, &info, fd);
    if (problem != ENOENT || !create)
        return problem;
    problem = make_dir(parent, name);
    return problem ? problem : open_checked(parent, name, O_DIRECTORY | O_NOFOLLOW, &info, fd);
}

int jt_private_file_open(int parent, const char *name, struct stat *info, int *fd)
{
    return open_checked(parent, name, O_NOFOLLOW, info, fd);
}

int jt_private_file_create(int parent, const char *name, int *fd)
{
    *fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*fd < 0)
        return errno;
    /* Undoes the umask. Where modes cannot be set, the check on opening still decides. */
    (void)fchmod(*fd, S_IRUSR | S_IWUSR);
    return 0;
}

const char *jt_private_problem(int problem)
{
    return problem == JT_NOT_PRIVATE
               ? "it is a link or of the wrong kind, or another user owns it or can write to it"
               : strerror(problem);
}
