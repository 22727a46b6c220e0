/* Making a reduction from its options, and the facts about it. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/environment.h"
#include "base/options.h"
#include "base/spelling.h"
#include "pairwise/formula/formula.h"
#include "pairwise/generator/product.h"
#include "pairwise/kernels.h"
#include "pairwise/making.h"

enum {
    MOST_K = 10000 /* each thread keeps a list of that length */
};

enum {
    VALUES = 1,
    INDICES = 2,
    NEEDS_WEIGHT = 4
};

typedef struct reduction_kind {
    const char *name;
    jt_fold fold;
    unsigned traits;
    jt_exp_result exp_result;
} reduction_kind;

static const reduction_kind kinds[] = {
    {"Sum", JT_FOLD_SUM, VALUES, 0},
    {"Min", JT_FOLD_MIN, VALUES, 0},
    {"ArgMin", JT_FOLD_MIN, INDICES, 0},
    {"Min_ArgMin", JT_FOLD_MIN, VALUES | INDICES, 0},
    {"Max", JT_FOLD_MAX, VALUES, 0},
    {"ArgMax", JT_FOLD_MAX, INDICES, 0},
    {"Max_ArgMax", JT_FOLD_MAX, VALUES | INDICES, 0},
    {"KMin", JT_FOLD_K_MIN, VALUES, 0},
    {"ArgKMin", JT_FOLD_K_MIN, INDICES, 0},
    {"KMin_ArgKMin", JT_FOLD_K_MIN, VALUES | INDICES, 0},
    {"LogSumExp", JT_FOLD_SHIFTED_EXP, VALUES, JT_EXP_LOGARITHM},
    {"LogSumExpWeight", JT_FOLD_SHIFTED_EXP, VALUES | NEEDS_WEIGHT, JT_EXP_LOGARITHM},
    {"SumSoftMaxWeight", JT_FOLD_SHIFTED_EXP, VALUES | NEEDS_WEIGHT, JT_EXP_MEAN},
    {"SoftMax", JT_FOLD_SHIFTED_EXP, VALUES | NEEDS_WEIGHT, JT_EXP_MEAN},
    {"Max_SumShiftExp", JT_FOLD_SHIFTED_EXP, VALUES, JT_EXP_RAW},
    {"Max_SumShiftExpWeight", JT_FOLD_SHIFTED_EXP, VALUES, JT_EXP_RAW},
};

static const char *const sum_schemes[] = {
    [JT_SUM_BLOCK] = "block_sum", [JT_SUM_DIRECT] = "direct_sum", [JT_SUM_KAHAN] = "kahan_scheme"};

static jt_status find_kind(const char *name, const reduction_kind **out, jt_error **err)
{
    int least = INT_MAX;
    *out = kinds;
    for (size_t i = 0; i < JT_COUNT(kinds) && least; i++) {
        int distance =
            jt_spelling_distance(name, strlen(name), kinds[i].name, strlen(kinds[i].name));
        if (distance < least) {
            least = distance;
            *out = &kinds[i];
        }
    }
    if (!least)
        return JT_OK;
    return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                   "there is no reduction named \"%.60s\" (the nearest is %s)" JT_FIX
                   "correct the name",
                   name, (*out)->name);
}

static jt_status check_options(const jt_pairwise_options *options, const reduction_kind *kind,
                               jt_error **err)
{
    if (!options->formula)
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "the reduction has no formula" JT_FIX "give one, such as SqDist(x, y)");
    if (options->axis != 0 && options->axis != 1)
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "the axis is %d" JT_FIX "use 0 to reduce over i, or 1 to reduce over j",
                       options->axis);
    if (options->weight && kind->fold != JT_FOLD_SHIFTED_EXP)
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "%s takes no weight (formula2)" JT_FIX
                       "leave it out, or multiply the formula by it",
                       kind->name);
    if (!options->weight && kind->traits & NEEDS_WEIGHT)
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "%s needs a weight (formula2)" JT_FIX "give that second formula",
                       kind->name);
    if (options->k && kind->fold != JT_FOLD_K_MIN)
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "%s takes no k (opt_arg), but was given %" PRId64 JT_FIX
                       "leave it out, or use KMin, ArgKMin or KMin_ArgKMin",
                       kind->name, options->k);
    if ((options->k < 1 || options->k > MOST_K) && kind->fold == JT_FOLD_K_MIN)
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "%s needs a k (opt_arg) from 1 to %d, but has %" PRId64 JT_FIX
                       "say how many minima to keep, within those limits",
                       kind->name, MOST_K, options->k);
    return JT_OK;
}

static jt_status choose_sum_scheme(jt_pairwise *pairwise, const char *name, jt_error **err)
{
    bool sums = jt_fold_sums(pairwise->fold);
    size_t scheme = sums ? JT_SUM_BLOCK : JT_SUM_DIRECT;
    if (name && strcmp(name, "auto") != 0)
        for (scheme = 0; scheme < JT_COUNT(sum_schemes) && strcmp(name, sum_schemes[scheme]) != 0;)
            scheme++;
    if (scheme == JT_COUNT(sum_schemes))
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "there is no sum scheme named \"%.60s\"" JT_FIX
                       "use auto, direct_sum, block_sum or kahan_scheme",
                       name);
    if (!sums && (scheme != JT_SUM_DIRECT || pairwise->sum_in_double))
        return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                       "%s adds nothing up, so it cannot use %s" JT_FIX "leave that option out",
                       pairwise->name,
                       pairwise->sum_in_double ? "a wider accumulator" : sum_schemes[scheme]);
    pairwise->sum_scheme = (jt_sum_scheme)scheme;
    return JT_OK;
}

static jt_status choose_precision(jt_pairwise *pairwise, const char *name, jt_error **err)
{
    const char *tiles = "JITNEY_MATRIX_TILES";
    pairwise->allows_tf32 = name && strcmp(name, "tf32") == 0;
    pairwise->allows_tiles = pairwise->allows_tf32 || !jt_env(tiles) || jt_env_flag(tiles);
    if (!name || pairwise->allows_tf32 || strcmp(name, "full") == 0)
        return JT_OK;
    return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                   "there is no precision named \"%.60s\"" JT_FIX "use full or tf32", name);
}

static jt_status complete_weight(jt_pairwise *pairwise, jt_error **err)
{
    if (jt_pairwise_dim(pairwise) != 1)
        return jt_fail(
            err, JT_CAUSE_FORMULA_DIMENSION,
            "%s needs a formula of length 1, but this one has length %" PRId64 JT_FIX
            "make it one number, with Sum or Elem; the weight (formula2) may be a vector",
            pairwise->name, jt_pairwise_dim(pairwise));
    jt_node_id one = jt_graph_constant(&pairwise->graph, 1, 1);
    if (pairwise->weight == JT_NO_NODE)
        pairwise->weight = one;
    else if (pairwise->exp_result == JT_EXP_MEAN)
        pairwise->weight = jt_graph_concat(&pairwise->graph, one, pairwise->weight);
    return jt_graph_check(&pairwise->graph, err);
}

static jt_status read_formulas(jt_pairwise *pairwise, const jt_pairwise_options *options,
                               jt_error **err)
{
    for (size_t i = 0; i < options->alias_count; i++)
        if (!options->aliases || !options->aliases[i])
            return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                           "alias %zu of %zu is null" JT_FIX "give a text such as \"x = Vi(3)\"",
                           i + 1, options->alias_count);
    jt_formula_source source = {options->aliases, options->alias_count, options->formula,
                                options->weight};
    JT_TRY(jt_formula_parse(&pairwise->graph, &source, &pairwise->formula, &pairwise->weight, err));
    if (pairwise->fold != JT_FOLD_SHIFTED_EXP)
        return JT_OK;
    JT_TRY(complete_weight(pairwise, err));
    bool has_rival = false;
    JT_TRY(jt_product_has_rival(&pairwise->graph, &has_rival, err));
    pairwise->allows_tiles &= !has_rival || pairwise->allows_tf32;
    return JT_OK;
}

jt_status jt_pairwise_create(jt_runtime *runtime, const jt_pairwise_options *options,
                             jt_pairwise **out, jt_error **err)
{
    *out = NULL;
    const reduction_kind *kind;
    JT_TRY(jt_options_check(options->size, sizeof *options, "jt_pairwise_options", err));
    JT_TRY(find_kind(options->reduction ? options->reduction : "Sum", &kind, err));
    JT_TRY(check_options(options, kind, err));

    jt_pairwise *pairwise = malloc(sizeof *pairwise);
    if (!pairwise)
        return jt_no_memory(err);
    *pairwise = (jt_pairwise){.runtime = runtime,
                              .name = kind->name,
                              .axis = options->axis,
                              .fold = kind->fold,
                              .exp_result = kind->exp_result,
                              .k = (int32_t)options->k,
                              .has_values = kind->traits & VALUES,
                              .has_indices = kind->traits & INDICES,
                              .sum_in_double = options->sum_in_double,
                              .exact_maths = options->exact_maths};
    jt_status status = choose_sum_scheme(pairwise, options->sum_scheme, err);
    if (status == JT_OK)
        status = choose_precision(pairwise, options->precision, err);
    if (status == JT_OK)
        status = read_formulas(pairwise, options, err);
    return jt_pairwise_finish(pairwise, status, out, err);
}

jt_status jt_pairwise_finish(jt_pairwise *pairwise, jt_status status, jt_pairwise **out,
                             jt_error **err)
{
    jt_node_id roots[] = {pairwise->formula, pairwise->weight};
    if (status == JT_OK)
        status = jt_graph_prune(&pairwise->graph, roots, JT_COUNT(roots), err);
    if (status == JT_OK && !(pairwise->kernels = jt_pairwise_kernels_create()))
        status = jt_no_memory(err);
    if (status != JT_OK) {
        jt_pairwise_free(pairwise);
        return status;
    }
    pairwise->formula = roots[0];
    pairwise->weight = roots[1];
    *out = pairwise;
    return JT_OK;
}

void jt_pairwise_free(jt_pairwise *pairwise)
{
    if (!pairwise)
        return;
    if (pairwise->kernels)
        jt_pairwise_kernels_free(pairwise->kernels);
    jt_graph_free(&pairwise->graph);
    free(pairwise);
}

int jt_pairwise_axis(const jt_pairwise *pairwise)
{
    return pairwise->axis;
}

int64_t jt_pairwise_dim(const jt_pairwise *pairwise)
{
    return pairwise->graph.nodes[pairwise->formula].dim;
}

size_t jt_pairwise_argument_count(const jt_pairwise *pairwise)
{
    return pairwise->graph.variable_count;
}

const char *jt_pairwise_argument_name(const jt_pairwise *pairwise, size_t index)
{
    return pairwise->graph.variables[index].name;
}

jt_category jt_pairwise_argument_category(const jt_pairwise *pairwise, size_t index)
{
    return pairwise->graph.variables[index].category;
}

int64_t jt_pairwise_argument_dim(const jt_pairwise *pairwise, size_t index)
{
    return pairwise->graph.variables[index].dim;
}
