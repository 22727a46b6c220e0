#include "pairwise/shares.h"

#include "base/integers.h"

enum {
    /* Several waves of blocks, so that the last, which is not full, counts for little. */
    BLOCKS_FOR_EACH_PROCESSOR = 40,
    K_MIN_BLOCKS_FOR_EACH_PROCESSOR = 8, /* each share has to fill its lists anew */
    SERIAL_BLOCKS = 64, /* whatever the cores, so that the bits do not depend on them */
    LEAST_SHARE = 128,
    LEAST_SERIAL_SHARE = 2048,
    MOST_STATE_BYTES = 64 << 20,
    /* For matrix tiles. A block's other work is counted in columns that would take as long. */
    MOST_WAVES = 8,
    COLUMNS_FOR_A_START = 256,
    COLUMNS_FOR_A_MINIMUM = 2048
};

/* Few blocks of matrix tiles run at a time, and they take equally long, so the last wave should be
 * full. Each block pays for its start, and for minima also for the pairs that fill its lists. */
static int64_t tiled_shares(const jt_pairwise_call *call, int64_t at_once, int64_t row_tiles)
{
    const jt_pairwise *pairwise = call->pairwise;
    int64_t minima = jt_fold_sums(pairwise->fold) ? 0 : pairwise->k + !pairwise->k;
    double overhead = COLUMNS_FOR_A_START + (double)(COLUMNS_FOR_A_MINIMUM * minima), least = 0;
    int64_t best = 1;
    for (int waves = 0; waves <= MOST_WAVES; waves++) {
        int64_t shares = waves * at_once < row_tiles ? 1 : waves * at_once / row_tiles;
        double time = (double)jt_divide_up(shares * row_tiles, at_once) *
                      ((double)call->columns / (double)shares + overhead);
        if (!waves || time < least)
            least = time, best = shares;
    }
    return best;
}

static int64_t wanted_shares(const jt_pairwise_call *call, const jt_generated *generated,
                             int64_t row_tiles)
{
    int64_t processors = call->job->device->info.processors;
    if (call->job->serial)
        return jt_divide_up(SERIAL_BLOCKS, row_tiles);
    if (generated->is_tiled)
        return tiled_shares(call, processors * generated->resident_blocks, row_tiles);
    int each = call->pairwise->fold == JT_FOLD_K_MIN ? K_MIN_BLOCKS_FOR_EACH_PROCESSOR
                                                     : BLOCKS_FOR_EACH_PROCESSOR;
    return jt_divide_up(each * processors, row_tiles);
}

jt_status jt_share_columns(const jt_pairwise_call *call, const jt_generated *generated,
                           struct jt_pairwise_job *plan, jt_error **err)
{
    int64_t lists = plan->batch_items * generated->component_tiles;
    int64_t bytes = lists * call->rows * (int64_t)generated->state_bytes;
    int64_t least = call->job->serial ? LEAST_SERIAL_SHARE : LEAST_SHARE;
    int64_t shares = jt_smaller(wanted_shares(call, generated, lists * plan->row_tiles),
                                jt_smaller(MOST_STATE_BYTES / bytes, call->columns / least));
    if (shares <= 1)
        return JT_OK;
    plan->share_columns = least * jt_divide_up(call->columns, shares * least);
    plan->shares = jt_divide_up(call->columns, plan->share_columns);
    return jt_job_scratch(call->job, (size_t)(bytes * plan->shares), &plan->states, err);
}
