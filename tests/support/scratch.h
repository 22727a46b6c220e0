/* A folder for a test's files, removed when the test ends well. */
#ifndef JT_TESTS_SCRATCH_H
#define JT_TESTS_SCRATCH_H

/* The absolute path of `relative` in that folder. It lives until the test ends. */
const char *scratch_path(const char *relative);
/* Writes or replaces a file there, making its folders, and gives its path. */
const char *scratch_write(const char *relative, const char *text);

#endif
