/* Finds in a formula the long sum that is a matrix product: an inner product of something of the
 * row with something of the column, or their squared distance, with or without weights. */
#ifndef JT_PAIRWISE_GENERATOR_PRODUCT_H
#define JT_PAIRWISE_GENERATOR_PRODUCT_H

#include "pairwise/generator/lower.h"

enum {
    JT_LEAST_PRODUCT_TERMS = 32,  /* in fewer dimensions, too many pairs would be done twice */
    JT_MOST_CENTRED_TERMS = 2048, /* the centre is in shared memory */
    JT_MOST_WEIGHTED_TERMS = 640  /* and so are the weights and their roots */
};

typedef struct jt_product {
    int32_t terms; /* 0 if there is none */
    bool is_distance, has_weights, rows_are_i;
    /* Steps on the first counter: the weight, the row's operand and the column's. Each is numbered
     * by what it depends on. */
    jt_step_id operands[JT_ON_PAIR];
    jt_step_id value; /* what the schedule supplies for each pair */
} jt_product;

/* Takes the first in the graph, so that a derivative takes the same one as its formula. From then
 * on, `lowering` makes that sum from the product's value. */
jt_product jt_product_find(jt_lowering *lowering);

/* Whether the graph has a second long sum for each pair. Beside matrix tiles a gradient would have
 * no room to write that out as its reduction does, and so would round it differently. */
jt_status jt_product_has_rival(const jt_graph *graph, bool *out, jt_error **err);

/* Whether each of the results only rises, or only falls, with the product's value. */
bool jt_product_is_monotonic(const jt_product *product, jt_scalars *steps,
                             const jt_step_id *results, int count);

#endif
