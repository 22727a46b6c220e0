/* Decides when the lanes of a warp function have all come, and works out each one's result. */
#include <string.h>

#include "backend/cpu/worker.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared here
#define FOR_EACH_LANE(lane, lanes)                                                              \
    for (uint64_t left = (lanes), lane; left && (lane = (uint64_t)__builtin_ctzll(left), true); \
         left &= left - 1)
// NOLINTEND(bugprone-macro-parentheses)

enum {
    OP_BITS = (1 << JT_WARP_SOURCE_SHIFT) - 1
};

static jt_thread *lanes_of(const jt_worker *worker, unsigned warp)
{
    return &worker->team->threads[warp << worker->team->lane_bits];
}

/* Lanes may meet from different lines, as on a GPU, except in __activemask. */
static bool in_same_call(const jt_thread *left, const jt_thread *right)
{
    if ((left->op & OP_BITS) != (right->op & OP_BITS))
        return false;
    if (left->op != JT_WARP_ACTIVE)
        return left->mask == right->mask;
    return left->where.line == right->where.line &&
           strcmp(left->where.file, right->where.file) == 0;
}

static uint64_t companions(const jt_worker *worker, unsigned warp, unsigned own, uint64_t among)
{
    const jt_thread *lanes = lanes_of(worker, warp);
    uint64_t group = 0;
    FOR_EACH_LANE (lane, among & worker->team->warps[warp].waiting)
        group |= (uint64_t)in_same_call(&lanes[own], &lanes[lane]) << lane;
    return group;
}

static uint64_t combine(unsigned op, uint64_t left, uint64_t right)
{
    switch (op) {
    case JT_WARP_ADD:
        return left + right;
    case JT_WARP_MIN:
        return (int64_t)left < (int64_t)right ? left : right;
    case JT_WARP_MAX:
        return (int64_t)left > (int64_t)right ? left : right;
    case JT_WARP_AND:
        return left & right;
    case JT_WARP_OR:
        return left | right;
    default:
        return left ^ right;
    }
}

static uint64_t lanes_with(const uint64_t *values, uint64_t group, uint64_t value)
{
    uint64_t found = 0;
    FOR_EACH_LANE (lane, group)
        found |= (uint64_t)(values[lane] == value) << lane;
    return found;
}

static uint64_t common_result(unsigned op, const uint64_t *values, uint64_t group)
{
    uint64_t result = values[__builtin_ctzll(group)];
    if (op == JT_WARP_ACTIVE || op == JT_WARP_SYNC)
        return group;
    if (op == JT_WARP_BALLOT)
        return group & ~lanes_with(values, group, 0);
    if (op == JT_WARP_MATCH_ALL)
        return lanes_with(values, group, result) == group;
    FOR_EACH_LANE (lane, group & (group - 1))
        result = combine(op, result, values[lane]);
    return result;
}

static uint64_t hand_out(const jt_worker *worker, unsigned warp, uint64_t group)
{
    jt_thread *lanes = lanes_of(worker, warp);
    uint64_t values[64];
    values[__builtin_ctzll(group)] = 0; /* shows compilers that the group is never empty */
    FOR_EACH_LANE (lane, group)
        values[lane] = lanes[lane].value;

    unsigned op = lanes[__builtin_ctzll(group)].op & OP_BITS;
    if (op == JT_WARP_SHUFFLE) {
        /* CUDA leaves the value of a lane that takes no part undefined. */
        uint64_t undefined = worker->checked ? UINT64_MAX : 0;
        FOR_EACH_LANE (lane, group) {
            unsigned source = lanes[lane].op >> JT_WARP_SOURCE_SHIFT & 63;
            lanes[lane].value = group >> source & 1 ? values[source] : undefined;
        }
    } else if (op == JT_WARP_MATCH_ANY) {
        FOR_EACH_LANE (lane, group)
            lanes[lane].value = lanes_with(values, group, values[lane]);
    } else {
        uint64_t result = common_result(op, values, group);
        FOR_EACH_LANE (lane, group)
            lanes[lane].value = result;
    }
    return group;
}

uint64_t jt_warp_complete(const jt_worker *worker, unsigned warp, unsigned lane)
{
    uint64_t mask = lanes_of(worker, warp)[lane].mask;
    /* On 64 lanes too, 0xffffffff means all of them. */
    uint64_t expected = (mask == UINT32_MAX ? UINT64_MAX : mask) & worker->team->warps[warp].live;
    return companions(worker, warp, lane, expected) == expected ? hand_out(worker, warp, expected)
                                                                : 0;
}

/* Unless the upper lanes have gone elsewhere: then it came from a ballot, and means what it says.
 */
static uint64_t complete_lower_half(const jt_worker *worker, unsigned warp, unsigned lane)
{
    uint64_t lower = worker->team->warps[warp].live & UINT32_MAX;
    bool all_came = lanes_of(worker, warp)[lane].mask == UINT32_MAX && lower &&
                    companions(worker, warp, lane, UINT64_MAX) == lower;
    return all_came ? hand_out(worker, warp, lower) : 0;
}

/* Frees one group only: those lanes may go on to join the others. */
uint64_t jt_warp_unstall(const jt_worker *worker, unsigned warp)
{
    const jt_thread *lanes = lanes_of(worker, warp);
    const jt_warp *state = &worker->team->warps[warp];
    uint64_t done = 0;
    FOR_EACH_LANE (lane, state->waiting)
        if (lanes[lane].op != JT_WARP_ACTIVE &&
            (done = jt_warp_complete(worker, warp, (unsigned)lane)))
            return done;
    FOR_EACH_LANE (lane, state->waiting)
        if (lanes[lane].op == JT_WARP_ACTIVE)
            return hand_out(worker, warp, companions(worker, warp, (unsigned)lane, UINT64_MAX));
    return state->ready
               ? 0
               : complete_lower_half(worker, warp, (unsigned)__builtin_ctzll(state->waiting));
}
