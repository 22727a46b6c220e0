/* The kernels that have been generated for one reduction. */
#ifndef JT_PAIRWISE_KERNELS_H
#define JT_PAIRWISE_KERNELS_H

#include <jitney/kernel.h>

#include "array/view.h"
#include "pairwise/reduction.h"

/* What the source depends on, beside the reduction. Each field is in jt_variant_equal. */
typedef struct jt_variant {
    jt_dtype dtype, value_dtype;
    uint8_t batch_axes;
    uint8_t matrix_rate; /* the device's, or 0 for no matrix tiles */
    bool serial;         /* the CPU's loops */
    bool few_rows;       /* too few in a batch item or a block to give each thread several */
    bool packed;         /* on a GPU: every vector is contiguous */
    bool aligned;        /* of packed float32: those that are read in fours are aligned for that */
    bool long_indices;   /* there are 2^31 columns or more */
} jt_variant;

static inline bool jt_variant_equal(const jt_variant *left, const jt_variant *right)
{
    return jt_dtype_equal(left->dtype, right->dtype) &&
           jt_dtype_equal(left->value_dtype, right->value_dtype) &&
           left->batch_axes == right->batch_axes && left->matrix_rate == right->matrix_rate &&
           left->serial == right->serial && left->few_rows == right->few_rows &&
           left->packed == right->packed && left->aligned == right->aligned &&
           left->long_indices == right->long_indices;
}

static inline bool jt_is_read_in_fours(int64_t dim)
{
    return dim >= 8 && dim % 4 == 0;
}

typedef struct jt_generated {
    struct jt_generated *next;
    jt_variant variant;
    jt_kernel *reduce, *merge;
    bool is_tiled;       /* every block must then have all its threads */
    int rows;            /* for each thread */
    int tile_columns;    /* that are staged together */
    int resident_blocks; /* for matrix tiles: how many one processor holds */
    int component_tiles;
    size_t state_bytes; /* of one row's, for one tile of components */
    int used_count;
    uint8_t used[JT_MOST_ARGUMENTS]; /* the arguments that it reads */
} jt_generated;

/* NULL if memory ran out. */
struct jt_pairwise_kernels *jt_pairwise_kernels_create(void);
void jt_pairwise_kernels_free(struct jt_pairwise_kernels *kernels);

/* Lives as long as `pairwise`. */
jt_status jt_pairwise_kernels_get(jt_pairwise *pairwise, const jt_variant *variant,
                                  const jt_generated **out, jt_error **err);

/* source.c: fills in all but the kernels, whose source it appends. */
jt_status jt_pairwise_source(const jt_pairwise *pairwise, jt_generated *generated, jt_text *out,
                             jt_error **err);

#endif
