/* Binding a table of function pointers to a shared library. */
#ifndef JT_BASE_LIBRARY_H
#define JT_BASE_LIBRARY_H

#include <jitney/api.h>

typedef struct jt_import {
    const char *name;
    size_t offset; /* of its pointer in the table */
    bool required;
} jt_import;

/* Returns the first required name that `library` lacks, or NULL. */
const char *jt_library_bind(void *library, const jt_import *imports, size_t count, void *table);

#endif
