#include "output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_and_close(int fd, const char *bytes, size_t size)
{
    int problem = 0;
    for (size_t done = 0; !problem && done < size;) {
        ssize_t wrote = write(fd, bytes + done, size - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            problem = errno;
    }
    return close(fd) != 0 && !problem ? errno : problem;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int replace(const char *path, const void *bytes, size_t size)
{
    const char *slash = strrchr(path, '/');
    char *temporary;
    if (asprintf(&temporary, "%.*s.jitney-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path) < 0)
        return ENOMEM;
    int fd = mkostemp(temporary, O_CLOEXEC);
    int problem = errno;
    if (fd >= 0) {
        (void)fchmod(fd, new_file_mode()); /* some file systems have no modes */
        problem = write_and_close(fd, bytes, size);
        if (!problem && rename(temporary, path) != 0)
            problem = errno;
        if (problem)
            unlink(temporary);
    }
    free(temporary);
    return problem;
}

int jt_cli_write_file(const char *path, const void *bytes, size_t size)
{
    struct stat info;
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode)) {
        int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return fd < 0 ? errno : write_and_close(fd, bytes, size);
    }
    char *target = realpath(path, NULL);
    int problem = replace(target ? target : path, bytes, size);
    free(target);
    return problem;
}
