#include "pairwise/generator/product.h"

#include <stdlib.h>

enum {
    MOST_FACTORS = 32,
    MOST_OPERAND_STEPS = 48 /* they are done again for each tile */
};

/* A sum's term, as factors sorted by what they depend on. */
typedef struct factors {
    jt_scalars *steps;
    jt_step_id outside; /* the same for every term */
    jt_step_id of[JT_ON_PAIR];
    jt_step_id mixed[2]; /* those that depend on both the row and the column */
    int mixed_count, visits;
} factors;

static void multiply_into(jt_scalars *steps, jt_step_id *product, jt_step_id factor)
{
    *product = jt_scalars_map(steps, "$0 * $1", JT_ARITHMETIC_MULTIPLY,
                              (jt_step_id[]){*product, factor}, 2);
}

static uint32_t side_of(const jt_scalars *steps, jt_step_id id)
{
    return steps->items[id].depends & JT_ON_PAIR;
}

static bool gather(factors *self, jt_step_id id)
{
    jt_scalars *steps = self->steps;
    const jt_program_step step = steps->items[id];
    uint32_t side = side_of(steps, id);
    if (++self->visits > MOST_FACTORS)
        return false;
    if (step.depends < JT_ON_FIRST_COUNTER) {
        multiply_into(steps, &self->outside, id);
        return true;
    }
    if (step.arithmetic == JT_ARITHMETIC_MULTIPLY || step.arithmetic == JT_ARITHMETIC_SQUARE)
        return gather(self, step.operands[0]) &&
               gather(self, step.operands[step.operand_count - 1]);
    if (step.arithmetic == JT_ARITHMETIC_NEGATE)
        return gather(self, step.operands[0]) && gather(self, jt_scalars_number(steps, -1));
    if (side != JT_ON_PAIR) {
        multiply_into(steps, &self->of[side], id);
        return true;
    }
    if (step.arithmetic == JT_ARITHMETIC_DIVIDE && side_of(steps, step.operands[1]) != JT_ON_PAIR) {
        jt_step_id inverse[] = {jt_scalars_number(steps, 1), step.operands[1]};
        return gather(self, step.operands[0]) &&
               gather(self, jt_scalars_map(steps, "$0 / $1", step.arithmetic, inverse, 2));
    }
    if (self->mixed_count == (int)JT_COUNT(self->mixed))
        return false;
    self->mixed[self->mixed_count++] = id;
    return true;
}

static bool is_short(const jt_scalars *steps, jt_step_id id, int *allowance)
{
    const jt_program_step *step = &steps->items[id];
    bool fits = step->kind < JT_STEP_LOOP && --*allowance >= 0;
    for (int i = 0; fits && i < step->operand_count; i++)
        fits = is_short(steps, step->operands[i], allowance);
    return fits;
}

/* The parameters' factors go with i, whichever the rows are, so that they round alike. */
static bool match_inner_product(factors *found, jt_product *out)
{
    jt_scalars *steps = found->steps;
    if (!side_of(steps, found->of[JT_ON_ROW]) || !side_of(steps, found->of[JT_ON_COLUMN]))
        return false;
    multiply_into(steps, &found->of[out->rows_are_i ? JT_ON_ROW : JT_ON_COLUMN], found->of[0]);
    out->operands[JT_ON_ROW] = found->of[JT_ON_ROW];
    out->operands[JT_ON_COLUMN] = found->of[JT_ON_COLUMN];
    return true;
}

static bool match_distance(const factors *found, jt_product *out)
{
    const jt_scalars *steps = found->steps;
    const jt_program_step *gap = &steps->items[found->mixed[0]];
    if (found->mixed[0] != found->mixed[1] || gap->arithmetic != JT_ARITHMETIC_SUBTRACT ||
        side_of(steps, found->of[JT_ON_ROW]) || side_of(steps, found->of[JT_ON_COLUMN]))
        return false;
    for (int i = 0; i < 2; i++) {
        uint32_t side = side_of(steps, gap->operands[i]);
        if (side == JT_ON_PAIR)
            return false;
        out->operands[side] = gap->operands[i];
    }
    out->is_distance = true;
    out->operands[0] = found->of[0];
    out->has_weights = steps->items[found->of[0]].depends != 0;
    return !out->has_weights || out->terms <= JT_MOST_WEIGHTED_TERMS;
}

static bool match(jt_lowering *lowering, const jt_node *sum, jt_product *out)
{
    jt_scalars *steps = lowering->steps;
    jt_step_id one = jt_scalars_number(steps, 1);
    jt_index counter = jt_index_counter(steps, 0, out->terms);
    factors found = {steps, one, .of = {one, one, one}};
    if (!gather(&found, jt_lower(lowering, sum->operands[0], &counter)) ||
        jt_scalars_stopped(steps))
        return false;
    bool fits = found.mixed_count == 0 ? match_inner_product(&found, out)
                                       : found.mixed_count == 2 && match_distance(&found, out);
    for (size_t side = 0; fits && side < JT_COUNT(out->operands); side++)
        fits = is_short(steps, out->operands[side], &(int){MOST_OPERAND_STEPS});
    if (!fits)
        return false;
    out->value = jt_scalars_add(
        steps, (jt_program_step){JT_STEP_REAL, .code = "at.product", .depends = JT_ON_PAIR});
    multiply_into(steps, &found.outside, out->value);
    jt_lowering_define(lowering, (jt_node_id)(sum - lowering->graph->nodes), found.outside);
    return true;
}

jt_product jt_product_find(jt_lowering *lowering)
{
    const jt_graph *graph = lowering->graph;
    for (size_t id = 0; id < graph->node_count; id++) {
        const jt_node *node = &graph->nodes[id];
        if (node->form != JT_NODE_SUM || node->dim != 1)
            continue;
        jt_product product = {graph->nodes[node->operands[0]].dim,
                              .rows_are_i = lowering->rows == JT_VI};
        if (product.terms >= JT_LEAST_PRODUCT_TERMS && match(lowering, node, &product))
            return product;
    }
    return (jt_product){0};
}

jt_status jt_product_has_rival(const jt_graph *graph, bool *out, jt_error **err)
{
    uint8_t *sides = calloc(graph->node_count, 1);
    if (!sides)
        return jt_no_memory(err);
    int long_sums = 0;
    for (size_t id = 0; id < graph->node_count; id++) {
        const jt_node *node = &graph->nodes[id];
        jt_category category =
            node->form == JT_NODE_VARIABLE ? graph->variables[node->as.argument].category : JT_PM;
        sides[id] = category == JT_VI ? JT_ON_ROW : category == JT_VJ ? JT_ON_COLUMN : 0;
        for (int i = 0; i < node->operand_count; i++)
            sides[id] |= sides[node->operands[i]];
        long_sums += node->form == JT_NODE_SUM && sides[id] == JT_ON_PAIR &&
                     graph->nodes[node->operands[0]].dim / node->dim >= JT_LEAST_PRODUCT_TERMS;
    }
    free(sides);
    *out = long_sums > 1;
    return JT_OK;
}

typedef enum trend {
    STEADY,
    MONOTONIC,
    UNKNOWN
} trend;

static trend trend_of(const jt_program_step *step, const trend *trends)
{
    int moving = 0, last = 0;
    for (int i = 0; i < step->operand_count; i++)
        if (trends[step->operands[i]] != STEADY)
            moving++, last = i;
    if (!moving)
        return STEADY;
    bool keeps_order = step->arithmetic != JT_ARITHMETIC_NONE &&
                       step->arithmetic != JT_ARITHMETIC_SQUARE &&
                       (step->arithmetic != JT_ARITHMETIC_DIVIDE || last == 0);
    return moving == 1 && keeps_order ? trends[step->operands[last]] : UNKNOWN;
}

bool jt_product_is_monotonic(const jt_product *product, jt_scalars *steps,
                             const jt_step_id *results, int count)
{
    trend *trends = calloc(steps->count, sizeof *trends);
    bool holds = trends != NULL;
    steps->failed |= !holds;
    for (size_t id = (size_t)product->value; holds && id < steps->count; id++)
        trends[id] =
            (jt_step_id)id == product->value ? MONOTONIC : trend_of(&steps->items[id], trends);
    for (int i = 0; holds && i < count; i++)
        holds = trends[results[i]] != UNKNOWN;
    free(trends);
    return holds;
}
