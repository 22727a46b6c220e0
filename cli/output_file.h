/* Writing a command's result. */
#ifndef JT_CLI_OUTPUT_FILE_H
#define JT_CLI_OUTPUT_FILE_H

#include <stddef.h>

/* Makes or replaces the file at `path` whole or not at all. A link is followed, and a device or a
 * pipe is written to in place. Gives 0 or an errno value. */
int jt_cli_write_file(const char *path, const void *bytes, size_t size);

#endif
