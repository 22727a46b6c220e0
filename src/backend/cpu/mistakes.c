/* The errors for kernels that would hang a GPU, or give undefined results there. */
#include <inttypes.h>

#include "backend/cpu/worker.h"

static jt_thread_name block_name(const jt_worker *worker)
{
    return jt_index_name(worker->shared.block_index);
}

void jt_report_split_barrier(jt_worker *worker, jt_source_line other)
{
    const jt_team *team = worker->team;
    jt_error *error;
    jt_error_store(
        &error, JT_CAUSE_BARRIER_DIVERGENCE,
        "only some threads reach the barrier at %s:%d: in block %s, thread %s waits there, but "
        "thread %s has come to another at %s:%d" JT_FIX
        "move the barrier out of the condition, so that every thread that has not returned reaches "
        "it" JT_PARTIAL_RESULTS,
        team->barrier.file, team->barrier.line, block_name(worker).text,
        jt_rank_name(worker, team->first_to_arrive).text, jt_rank_name(worker, team->current).text,
        other.file, other.line);
    jt_worker_stop(worker, error);
}

void jt_report_own_lane_missing(jt_worker *worker)
{
    const jt_team *team = worker->team;
    const jt_thread *thread = &team->threads[team->current];
    jt_error *error;
    jt_error_store(&error, JT_CAUSE_WARP_MASK,
                   "%s:%d: in block %s, thread %s is lane %u, which its own mask 0x%" PRIx64
                   " leaves out" JT_FIX
                   "call a warp function only in the lanes that its mask names" JT_PARTIAL_RESULTS,
                   thread->where.file, thread->where.line, block_name(worker).text,
                   jt_rank_name(worker, team->current).text,
                   team->current & ((1U << team->lane_bits) - 1), thread->mask);
    jt_worker_stop(worker, error);
}

/* The first lane that `lanes[own]` waits for and that is not in the same call. */
static unsigned absent_lane(const jt_warp *warp, const jt_thread *lanes, unsigned own)
{
    uint64_t mask = lanes[own].mask, named = (mask == UINT32_MAX ? UINT64_MAX : mask) & warp->live;
    for (; named & (named - 1); named &= named - 1) {
        int lane = __builtin_ctzll(named);
        if (!(warp->waiting >> lane & 1) || lanes[lane].mask != mask ||
            (uint8_t)lanes[lane].op != (uint8_t)lanes[own].op)
            break;
    }
    return (unsigned)__builtin_ctzll(named);
}

/* Nobody is ready and not all are at the barrier, so some are in a warp function. */
void jt_report_deadlock(jt_worker *worker)
{
    const jt_team *team = worker->team;
    const jt_warp *warp = team->warps;
    while (!warp->waiting)
        warp++;
    unsigned base = (unsigned)(warp - team->warps) << team->lane_bits;
    const jt_thread *lanes = &team->threads[base];
    unsigned own = (unsigned)__builtin_ctzll(warp->waiting), absent = absent_lane(warp, lanes, own);
    bool in_warp_call = warp->waiting >> absent & 1;
    jt_source_line elsewhere = in_warp_call ? lanes[absent].where : team->barrier;

    jt_error *error;
    jt_error_store(
        &error, JT_CAUSE_WARP_MASK,
        "%s:%d: in block %s, thread %s waits with the mask 0x%" PRIx64 " for lane %u, which never "
        "comes: that is thread %s, and it waits %s at %s:%d" JT_FIX
        "name in the mask only the lanes that make the call; __ballot_sync before the branch gives "
        "them" JT_PARTIAL_RESULTS,
        lanes[own].where.file, lanes[own].where.line, block_name(worker).text,
        jt_rank_name(worker, base + own).text, lanes[own].mask, absent,
        jt_rank_name(worker, base + absent).text,
        in_warp_call ? "in another warp function, or with another mask," : "at the barrier",
        elsewhere.file, elsewhere.line);
    jt_worker_stop(worker, error);
}
