/* The disk cache of compiled kernels. */
#ifndef JITNEY_CACHE_H
#define JITNEY_CACHE_H

#include <jitney/runtime.h>

/* Lent to the visitor for the length of its call. */
typedef struct jt_cache_entry {
    size_t size;
    const char *path;
    const char *label; /* the architecture and the kernels' names; NULL for a damaged entry */
    uint64_t bytes;
    int64_t last_used; /* seconds since 1970 */
} jt_cache_entry;

typedef void jt_cache_visitor(void *user, const jt_cache_entry *entry);

/* NULL when there is no home folder and none was set. */
JT_API const char *jt_cache_dir(const jt_runtime *runtime);
/* A cache that does not exist yet is empty. */
JT_API jt_status jt_cache_list(jt_runtime *runtime, jt_cache_visitor *visit, void *user,
                               jt_error **err);
/* Removes jitney's own files and nothing else. `visit`, which may be NULL, sees each entry. */
JT_API jt_status jt_cache_clean(jt_runtime *runtime, jt_cache_visitor *visit, void *user,
                                jt_error **err);

#endif
