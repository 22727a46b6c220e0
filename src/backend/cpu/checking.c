/* What JITNEY_CHECK adds on the CPU: a seeded random order, and poisoned shared memory. */
#include <string.h>

#include "backend/cpu/worker.h"

/* How far past a launch's dynamic shared memory a write is noticed. */
enum {
    WATCHED_BYTES = 4096
};

/* SplitMix64. */
unsigned jt_check_random(jt_worker *worker, unsigned bound)
{
    uint64_t mixed = worker->random += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (unsigned)(((mixed ^ mixed >> 31) >> 32) * bound >> 32);
}

unsigned jt_check_random_bit(jt_worker *worker, uint64_t bits)
{
    for (unsigned skipped = jt_check_random(worker, (unsigned)__builtin_popcountll(bits)); skipped;
         skipped--)
        bits &= bits - 1;
    return (unsigned)__builtin_ctzll(bits);
}

static size_t watched_end(const jt_worker *worker)
{
    const jt_cpu_shared *shared = &worker->run->kernel->shared;
    size_t end = shared->dynamic_offset + worker->run->dispatch->shared_bytes + WATCHED_BYTES;
    return end < shared->bytes ? end : shared->bytes;
}

/* Each block has a sequence of its own, so a run repeats whichever worker takes it. */
void jt_check_begin_block(jt_worker *worker, uint64_t block)
{
    worker->random =
        (uint64_t)worker->run->cpu->seed * 0xd1342543de82ef95 + block * 0x2545f4914f6cdd1d;
    memset(jt_cpu_shared_memory(&worker->run->kernel->shared), JT_POISON, watched_end(worker));
}

void jt_check_end_block(jt_worker *worker)
{
    const jt_cpu_shared *shared = &worker->run->kernel->shared;
    const unsigned char *memory = jt_cpu_shared_memory(shared);
    unsigned asked = worker->run->dispatch->shared_bytes;
    for (size_t at = shared->dynamic_offset + asked, end = watched_end(worker); at < end; at++) {
        if (memory[at] == JT_POISON)
            continue;
        jt_error *error;
        jt_error_store(&error, JT_CAUSE_INDEX_OUT_OF_BOUNDS,
                       "block %s wrote byte %zu of dynamic shared memory, but the launch asked for "
                       "%u bytes" JT_FIX "pass its size in bytes: kernel[grid, block, None, bytes]",
                       jt_index_name(worker->shared.block_index).text, at - shared->dynamic_offset,
                       asked);
        jt_worker_stop(worker, error);
    }
}
