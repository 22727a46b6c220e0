/* How a reduction is to run on one kind of device: its stages, its schedule, and the sizes that
 * suit them to a thread's registers. */
#ifndef JT_PAIRWISE_DESIGN_H
#define JT_PAIRWISE_DESIGN_H

#include "pairwise/generator/stages.h"
#include "pairwise/kernels.h"

typedef struct jt_design {
    const jt_pairwise *pairwise;
    const jt_variant *variant;
    jt_stages stages;
    int real_bytes, total_bytes;
    int column_stride; /* in reals */
    int round;         /* the columns that a fold takes together */
    bool shift_may_lag;
    /* For matrix tiles. The names are those in jitney/builtin/tiles.cuh and products.cuh. */
    const char *walk, *accuracy;
    int depth; /* the components of the product that are taken together */
} jt_design;

/* Also fills in the sizes of `generated`, for its variant. The caller frees the stages. */
jt_status jt_design_make(const jt_pairwise *pairwise, jt_generated *generated, jt_design *out,
                         jt_error **err);

#endif
