/* Takes blocks from the grid, and runs each in the way that its kernel needs. */
#include "backend/cpu/worker.h"

#include <stdio.h>
#include <string.h>

void jt_index_of(uint64_t rank, const unsigned extents[3], unsigned index[3])
{
    index[0] = (unsigned)(rank % extents[0]);
    index[1] = (unsigned)(rank / extents[0] % extents[1]);
    index[2] = (unsigned)(rank / extents[0] / extents[1]);
}

jt_thread_name jt_index_name(const unsigned index[3])
{
    jt_thread_name name;
    snprintf(name.text, sizeof name.text, "(%u, %u, %u)", index[0], index[1], index[2]);
    return name;
}

jt_thread_name jt_rank_name(const jt_worker *worker, unsigned rank)
{
    unsigned index[3];
    jt_index_of(rank, worker->shared.block, index);
    return jt_index_name(index);
}

void jt_worker_stop(jt_worker *worker, jt_error *error)
{
    jt_grid_run *run = worker->run;
    if (error && !atomic_exchange(&run->failed, true))
        run->failure = error;
    else
        jt_error_free(error);
    if (worker->team && worker->team->live)
        jt_fiber_finish(&worker->team->home);
    longjmp(worker->escape, 1);
}

static void fail(struct jt_cpu_worker *shared, const char *what, const char *file, int line,
                 const unsigned block[3], const unsigned thread[3])
{
    char line_text[16] = "";
    if (file)
        snprintf(line_text, sizeof line_text, ":%d: ", line);
    jt_error *error;
    jt_error_store(&error, JT_CAUSE_KERNEL_FAULT,
                   "%s%s%s, in block %s, thread %s" JT_FIX
                   "correct the kernel or its input" JT_PARTIAL_RESULTS,
                   file ? file : "", line_text, what, jt_index_name(block).text,
                   jt_index_name(thread).text);
    jt_worker_stop((jt_worker *)shared, error);
}

/* A poll may be for a block that has failed, and will never answer. */
void jt_worker_yield(struct jt_cpu_worker *shared)
{
    jt_worker *worker = (jt_worker *)shared;
    if (atomic_load_explicit(&worker->run->failed, memory_order_relaxed))
        jt_worker_stop(worker, NULL);
    if (worker->team)
        jt_block_yield(worker);
}

/* Plain loops take long runs at first, for the caches' sake, and single blocks at the end, for
 * balance. Fibers take one at a time, so that a block which waits for earlier ones need not wait
 * for a whole run of them. */
static bool take_blocks(jt_worker *worker, uint64_t *first, uint64_t *end)
{
    jt_grid_run *run = worker->run;
    if (atomic_load_explicit(&run->failed, memory_order_relaxed))
        return false;
    uint64_t taken = atomic_load_explicit(&run->next, memory_order_relaxed), count = 1;
    if (taken >= run->blocks)
        return false;
    if (!worker->team && !worker->checked)
        count = run->workers == 1 ? run->blocks : 1 + (run->blocks - taken) / (4 * run->workers);
    *first = atomic_fetch_add(&run->next, count);
    *end = *first + count < run->blocks ? *first + count : run->blocks;
    return *first < run->blocks;
}

static void run_shuffled(jt_worker *worker)
{
    unsigned short order[JT_MOST_THREADS];
    unsigned count = worker->run->threads;
    for (unsigned i = 0; i < count; i++)
        order[i] = (unsigned short)i;
    for (; count; count--) {
        unsigned chosen = jt_check_random(worker, count);
        jt_index_of(order[chosen], worker->shared.block, worker->shared.thread_index);
        order[chosen] = order[count - 1];
        worker->run->kernel->thread(&worker->shared);
    }
}

static void run_blocks(jt_worker *worker)
{
    const jt_cpu_kernel *kernel = worker->run->kernel;
    for (uint64_t first, end; take_blocks(worker, &first, &end);) {
        if (!worker->team && !worker->checked) {
            kernel->blocks(&worker->shared, first, end);
            continue;
        }
        jt_index_of(first, worker->shared.grid, worker->shared.block_index);
        if (worker->checked)
            jt_check_begin_block(worker, first);
        if (!worker->team)
            run_shuffled(worker);
        else if (!jt_block_run(worker))
            return;
        if (worker->checked)
            jt_check_end_block(worker);
    }
}

/* Apart from its caller, so that no variable which changes lives across the setjmp. */
__attribute__((noinline)) static void run_until_stopped(jt_worker *worker)
{
    if (!setjmp(worker->escape))
        run_blocks(worker);
}

void jt_worker_run(void *user)
{
    jt_grid_run *run = user;
    jt_worker worker;
    worker.shared = (struct jt_cpu_worker){.arguments = run->dispatch->arguments,
                                           .barrier = jt_block_barrier,
                                           .warp = jt_block_warp,
                                           .yield = jt_worker_yield,
                                           .fail = fail};
    memcpy(worker.shared.grid, run->dispatch->grid, sizeof worker.shared.grid);
    memcpy(worker.shared.block, run->dispatch->block, sizeof worker.shared.block);
    worker.run = run;
    worker.checked = run->kernel->blocks == NULL;
    worker.team = run->first_team;
    if (worker.team && !pthread_equal(pthread_self(), run->launcher) &&
        !(worker.team = jt_teams_take(&run->cpu->teams, run->threads, false)))
        return;

    if (worker.team)
        jt_block_set_up(&worker);
    run_until_stopped(&worker);
    if (worker.team)
        jt_teams_put(&run->cpu->teams, worker.team);
}
