/* Folders and files that no other user can have written to. Each function works relative to the
 * descriptor `parent`, gives 0 or an errno value, and sets *fd to -1 on failure. */
#ifndef JT_KERNEL_PRIVATE_DIR_H
#define JT_KERNEL_PRIVATE_DIR_H

#include <stdbool.h>
#include <sys/stat.h>

/* Not an errno value: it is a link or of the wrong kind, or another user owns or can write it. */
#define JT_NOT_PRIVATE (-1)

/* Opens the folder at `path`, which may lead through links. `create` makes its parents too. */
int jt_private_root_open(const char *path, bool create, int *fd);
int jt_private_dir_open(int parent, const char *name, bool create, int *fd);
/* For reading. Never blocks on a FIFO. */
int jt_private_file_open(int parent, const char *name, struct stat *info, int *fd);
/* For writing. The file must not exist. */
int jt_private_file_create(int parent, const char *name, int *fd);

/* Like strerror. */
const char *jt_private_problem(int problem);

#endif
