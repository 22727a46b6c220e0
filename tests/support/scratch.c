#include "support/scratch.h"

#include <unistd.h>

#include "base/file.h"
#include "support/check.h"

static char *root;
static pid_t creator;
static jt_strings paths;

static void remove_scratch(void)
{
    if (getpid() == creator)
        jt_dir_remove(root);
    free(root);
    jt_strings_free(&paths);
}

const char *scratch_path(const char *relative)
{
    if (!root) {
        CHECK_OK(jt_dir_temporary(&root, &err));
        creator = getpid();
        atexit(remove_scratch);
    }
    jt_strings_adopt(&paths, jt_format("%s/%s", root, relative));
    CHECK(!paths.failed);
    return paths.items[paths.count - 1];
}

const char *scratch_write(const char *relative, const char *text)
{
    const char *path = scratch_path(relative);
    unlink(path);
    CHECK_INT(jt_file_create(path, text, strlen(text)), 0);
    return path;
}
