/* Inside a jt_array. */
#ifndef JT_ARRAY_ARRAY_H
#define JT_ARRAY_ARRAY_H

#include <jitney/array.h>

#include "backend/pool.h"

struct jt_array {
    jt_view view;
    atomic_bool shared;
    jt_block *block; /* NULL for an empty array, and for lent memory */
    /* For lent memory: called in place of freeing anything, the array itself included. */
    void (*give_back)(jt_array *array);
    int64_t shape[JT_MAX_RANK];
    int64_t strides[JT_MAX_RANK];
};

/* Describes a C-ordered array with no memory yet. `rank` is at most JT_MAX_RANK. */
void jt_array_init(jt_array *array, jt_place place, jt_dtype dtype, int rank, const int64_t *shape);

#endif
