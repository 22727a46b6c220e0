/* A reduction's whole source, from its design. */
#include "array/view.h"
#include "pairwise/design.h"

static void find_used(const jt_stages *stages, jt_generated *out, int slots[JT_MOST_ARGUMENTS])
{
    bool is_read[JT_MOST_ARGUMENTS] = {false};
    for (size_t i = 0; i < stages->steps.count; i++)
        if (stages->steps.items[i].kind == JT_STEP_LOAD)
            is_read[stages->steps.items[i].number] = true;
    for (int i = 0; i < JT_MOST_ARGUMENTS; i++) {
        slots[i] = out->used_count;
        if (is_read[i])
            out->used[out->used_count++] = (uint8_t)i;
    }
}

static void write_fold(const jt_design *self, jt_text *out)
{
    const jt_pairwise *pairwise = self->pairwise;
    static const char *const schemes[] = {
        [JT_SUM_BLOCK] = "block", [JT_SUM_DIRECT] = "direct", [JT_SUM_KAHAN] = "kahan"};
    static const char *const exp_results[] = {
        [JT_EXP_RAW] = "raw", [JT_EXP_LOGARITHM] = "logarithm", [JT_EXP_MEAN] = "mean"};
    jt_text_add(out, "template <int Rows> using fold = ");
    if (pairwise->fold == JT_FOLD_SUM)
        jt_text_format(out, "sum_fold<formula, Rows, scheme::%s>;\n",
                       schemes[pairwise->sum_scheme]);
    else if (pairwise->fold == JT_FOLD_SHIFTED_EXP)
        jt_text_format(out, "shifted_exp_fold<formula, Rows, exp_result::%s, %d>;\n",
                       exp_results[pairwise->exp_result], self->shift_may_lag);
    else if (pairwise->fold == JT_FOLD_K_MIN)
        jt_text_format(out, "k_min_fold<formula, Rows, %d>;\n", pairwise->k);
    else
        jt_text_format(out, "extreme_fold<formula, Rows, %d, %d>;\n", pairwise->fold == JT_FOLD_MAX,
                       pairwise->has_indices);
}

static void write_tiling(const jt_design *self, const jt_generated *generated, jt_text *out)
{
    if (generated->is_tiled)
        jt_text_format(out,
                       "using sizes = matrix_tiling<%s, %d, %d, operands, accuracy::%s, %d>;\n",
                       self->walk, self->round, self->column_stride, self->accuracy, self->depth);
    else
        jt_text_format(out, "using sizes = tiling<%d, %d, %d, %d>;\n", generated->rows, self->round,
                       generated->tile_columns, self->column_stride);
}

/* A bit for each of the first arguments that the kernel reads. */
static uint64_t aligned_slots(const jt_design *self, const jt_generated *generated)
{
    uint64_t bits = 0;
    for (int slot = 0; self->variant->aligned && slot < generated->used_count && slot < 64; slot++)
        if (jt_is_read_in_fours(self->pairwise->graph.variables[generated->used[slot]].dim))
            bits |= UINT64_C(1) << slot;
    return bits;
}

static void write_source(const jt_design *self, const jt_generated *generated, const int *slots,
                         jt_text *out)
{
    const jt_variant *variant = self->variant;
    jt_text_format(
        out,
        "#include <jitney/builtin/number.cuh>\n"
        "using element = %s;\nusing value = %s;\nusing real = f%d;\nusing total = f%d;\nusing "
        "column_index = i%d;\n"
        "constexpr bool exact_maths = %s, serial = %s;\n"
        "#include <jitney/builtin/formula_maths.cuh>\n#include <jitney/builtin/%s.cuh>\n\n",
        jt_number_name(variant->dtype), jt_number_name(variant->value_dtype), 8 * self->real_bytes,
        8 * self->total_bytes, variant->long_indices ? 64 : 32,
        self->pairwise->exact_maths ? "true" : "false", variant->serial ? "true" : "false",
        generated->is_tiled ? "tiles" : "pairs");
    jt_stages_write(&self->stages, slots, out);
    write_fold(self, out);
    write_tiling(self, generated, out);
    jt_text_format(out,
                   "static_assert(sizeof(fold<1>) <= %zu);\n"
                   "using inputs = arguments<%d, %d, %d, %#llxul>;\n\n"
                   "__global__ void __launch_bounds__(JT_PAIR_THREADS",
                   generated->state_bytes, generated->used_count + !generated->used_count,
                   variant->batch_axes, variant->packed,
                   (unsigned long long)aligned_slots(self, generated));
    if (generated->is_tiled)
        jt_text_format(out, ", %d", generated->resident_blocks);
    jt_text_add(
        out, ")\nreduce_pairs(const jt_pairwise_job job, const inputs in)\n"
             "{\n    reduce_by_rows<formula, fold, sizes>(job, in);\n}\n\n"
             "__global__ void merge_shares(const jt_pairwise_job job, const jt_merge_pass pass)\n"
             "{\n    merge_states<formula, fold<1>>(job, pass);\n}\n");
}

jt_status jt_pairwise_source(const jt_pairwise *pairwise, jt_generated *generated, jt_text *out,
                             jt_error **err)
{
    jt_design design;
    int slots[JT_MOST_ARGUMENTS];
    JT_TRY(jt_design_make(pairwise, generated, &design, err));
    find_used(&design.stages, generated, slots);
    write_source(&design, generated, slots, out);
    jt_stages_free(&design.stages);
    return JT_OK;
}
