/* Cuts a run into blocks that fill the device, and queues them. */
#include <string.h>

#include "base/integers.h"
#include "pairwise/call.h"
#include "pairwise/kernels.h"
#include "pairwise/ranges.h"
#include "pairwise/shares.h"

enum {
    FEW_BATCH_AXES = 2,
    FEW_ROWS = 512,
    FEW_SERIAL_ROWS = 8,
    MOST_SHARES_IN_ONE_PASS = 32 /* one thread merges them, one after the other */
};

static bool is_packed(const jt_pairwise_call *call)
{
    const jt_graph *graph = &call->pairwise->graph;
    for (size_t i = 0; i < graph->variable_count; i++)
        if (graph->variables[i].dim && call->arguments[i].component_stride != 1)
            return false;
    return true;
}

static bool is_aligned(const jt_pairwise_call *call)
{
    const jt_graph *graph = &call->pairwise->graph;
    uintptr_t offsets = 0;
    for (size_t i = 0; i < graph->variable_count; i++) {
        const jt_pairwise_argument *argument = &call->arguments[i];
        if (!jt_is_read_in_fours(graph->variables[i].dim))
            continue;
        offsets |= (uintptr_t)argument->data / sizeof(float) | (uintptr_t)argument->row_stride;
        for (int axis = 0; axis < call->batch_rank; axis++)
            offsets |= (uintptr_t)argument->batch_strides[axis];
    }
    return offsets % 4 == 0;
}

static jt_variant variant_of(const jt_pairwise_call *call)
{
    bool serial = call->job->serial, has_long_indices = call->columns > INT32_MAX;
    bool has_few_rows = call->rows < (serial ? FEW_SERIAL_ROWS : FEW_ROWS);
    bool packed = !serial && is_packed(call);
    int matrix_rate =
        call->pairwise->allows_tiles && !serial ? call->job->device->info.matrix_rate : 0;
    return (jt_variant){
        .dtype = call->dtype,
        .value_dtype = call->values ? call->value_dtype : call->dtype,
        .batch_axes = call->batch_rank > FEW_BATCH_AXES ? JT_MOST_BATCH_AXES : FEW_BATCH_AXES,
        .matrix_rate = (uint8_t)matrix_rate,
        .serial = serial,
        .few_rows = has_few_rows || (call->ranges && !serial),
        .packed = packed,
        .aligned = packed && call->dtype.bits == 32 && is_aligned(call),
        .long_indices = has_long_indices,
    };
}

/* As `arguments` in jitney/builtin/pairs.cuh. Gives the number of words. */
static size_t pack_arguments(const jt_pairwise_call *call, const jt_generated *generated,
                             int64_t *words)
{
    static const jt_pairwise_argument none = {0};
    int64_t *next = words;
    for (int axis = 0; axis < generated->variant.batch_axes; axis++)
        *next++ = axis < call->batch_rank ? call->batch_shape[axis] : 1;
    for (int i = 0; i < generated->used_count || !i; i++) {
        const jt_pairwise_argument *argument =
            generated->used_count ? &call->arguments[generated->used[i]] : &none;
        *next++ = (int64_t)(uintptr_t)argument->data;
        *next++ = argument->row_stride;
        *next++ = argument->component_stride;
        for (int axis = 0; axis < generated->variant.batch_axes; axis++)
            *next++ = axis < call->batch_rank ? argument->batch_strides[axis] : 0;
    }
    return (size_t)(next - words);
}

static jt_status follow_ranges(const jt_pairwise_call *call, struct jt_pairwise_job *plan,
                               jt_error **err)
{
    jt_range_table table;
    JT_TRY(jt_ranges_table(call->ranges, call->job, &table, err));
    plan->has_ranges = true;
    plan->tiles = table.tiles;
    plan->intervals = table.intervals;
    plan->listed_tiles = table.tile_count;
    plan->rows_covered = table.rows_covered;
    plan->tile_rows = JT_RANGE_TILE_ROWS;
    plan->row_tiles =
        table.tile_count + jt_divide_up(call->rows - table.rows_covered, JT_RANGE_TILE_ROWS);
    return JT_OK;
}

static jt_status launch(const jt_pairwise_call *call, jt_kernel *kernel, jt_launch shape,
                        const jt_arg *args, size_t count, jt_error **err)
{
    jt_queue queue = jt_queue_on(call->job->work.stream);
    shape.device = call->job->device;
    return jt_kernel_launch(kernel, &shape, args, count, &queue, err);
}

/* Many shares take two passes, of about as many steps each. */
static jt_status merge_shares(const jt_pairwise_call *call, const jt_generated *generated,
                              const struct jt_pairwise_job *plan, jt_error **err)
{
    int64_t states = plan->batch_items * generated->component_tiles * plan->rows;
    struct jt_merge_pass pass = {.shares = 1, .step = 1};
    jt_arg args[] = {jt_arg_struct(plan, sizeof *plan), jt_arg_struct(&pass, sizeof pass)};
    if (plan->shares > MOST_SHARES_IN_ONE_PASS) {
        while (pass.shares * pass.shares < plan->shares)
            pass.shares++;
        int64_t runs = jt_divide_up(plan->shares, pass.shares);
        JT_TRY(launch(call, generated->merge, jt_forall(runs * states), args, 2, err));
    }
    pass = (struct jt_merge_pass){.shares = plan->shares, .step = pass.shares};
    return launch(call, generated->merge, jt_forall(states), args, 2, err);
}

jt_status jt_pairwise_launch(const jt_pairwise_call *call, jt_error **err)
{
    const jt_generated *generated;
    jt_variant variant = variant_of(call);
    JT_TRY(jt_pairwise_kernels_get(call->pairwise, &variant, &generated, err));

    int64_t warp = call->job->device->info.warp_size;
    int64_t threads =
        variant.serial ? 1
        : generated->is_tiled
            ? JT_PAIR_THREADS
            : jt_smaller(JT_PAIR_THREADS, warp * jt_divide_up(call->rows, warp * generated->rows));
    struct jt_pairwise_job plan = {
        .values = call->values,
        .indices = call->indices,
        .rows = call->rows,
        .columns = call->columns,
        .batch_items = 1,
        .row_tiles = jt_divide_up(call->rows, threads * generated->rows),
        .tile_rows = threads * generated->rows,
        .shares = 1,
        .share_columns = call->columns,
    };
    for (int axis = 0; axis < call->batch_rank; axis++)
        plan.batch_items *= call->batch_shape[axis];
    JT_TRY(call->ranges ? follow_ranges(call, &plan, err)
                        : jt_share_columns(call, generated, &plan, err));

    int64_t words[(JT_MOST_ARGUMENTS + 1) * (3 + JT_MOST_BATCH_AXES)];
    jt_arg args[] = {jt_arg_struct(&plan, sizeof plan),
                     jt_arg_struct(words, pack_arguments(call, generated, words) * sizeof *words)};
    int64_t lists = plan.batch_items * generated->component_tiles;
    JT_TRY(launch(call, generated->reduce, jt_grid(lists * plan.row_tiles * plan.shares, threads),
                  args, 2, err));
    return plan.shares > 1 ? merge_shares(call, generated, &plan, err) : JT_OK;
}
