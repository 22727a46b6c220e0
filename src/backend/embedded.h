/* The files under device/, which the build puts into the library. */
#ifndef JT_BACKEND_EMBEDDED_H
#define JT_BACKEND_EMBEDDED_H

typedef struct jt_embedded_file {
    const char *path; /* below device/ */
    const char *text;
} jt_embedded_file;

extern const jt_embedded_file jt_embedded_files[]; /* ends with a NULL path */
/* Of those files, and of the code that drives the compilers. */
extern const char jt_embedded_digest[];

#endif
