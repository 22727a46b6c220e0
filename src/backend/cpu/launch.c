/* Deals a grid's blocks out to the launching thread and its helpers. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jitney/cpu_abi.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/crew.h"

typedef struct grid_run {
    jt_cpu_entry *entry;
    const jt_dispatch *dispatch;
    uint64_t blocks;
    uint64_t workers;
    atomic_uint_least64_t next;
    atomic_flag failed;
    jt_error *failure; /* the first worker's to fail */
} grid_run;

typedef struct worker {
    struct jt_cpu_worker shared; /* first, so that one converts to the other */
    grid_run *run;
    jmp_buf escape;
} worker;

static void fail(struct jt_cpu_worker *shared, const char *what, const char *file, int line,
                 const unsigned block[3], const unsigned thread[3])
{
    worker *self = (worker *)shared;
    grid_run *run = self->run;
    atomic_store(&run->next, run->blocks);
    if (!atomic_flag_test_and_set(&run->failed)) {
        char line_text[16] = "";
        if (file)
            snprintf(line_text, sizeof line_text, ":%d: ", line);
        jt_error_store(&run->failure, JT_CAUSE_KERNEL_FAULT,
                       "%s%s%s, in block (%u, %u, %u), thread (%u, %u, %u)" JT_FIX
                       "correct the kernel or its input; the launch stopped partway, so its arrays "
                       "hold partial results",
                       file ? file : "", line_text, what, block[0], block[1], block[2], thread[0],
                       thread[1], thread[2]);
    }
    longjmp(self->escape, 1);
}

/* Long runs at first, for the caches' sake, and single blocks at the end, for balance. */
static bool take_blocks(grid_run *run, uint64_t *first, uint64_t *end)
{
    uint64_t taken = atomic_load_explicit(&run->next, memory_order_relaxed);
    if (taken >= run->blocks)
        return false;
    uint64_t count =
        run->workers == 1 ? run->blocks : 1 + (run->blocks - taken) / (4 * run->workers);
    *first = atomic_fetch_add(&run->next, count);
    *end = *first + count < run->blocks ? *first + count : run->blocks;
    return *first < run->blocks;
}

static void run_share(void *user)
{
    grid_run *run = user;
    worker self;
    self.shared = (struct jt_cpu_worker){.arguments = run->dispatch->arguments, .fail = fail};
    self.run = run;
    memcpy(self.shared.grid, run->dispatch->grid, sizeof self.shared.grid);
    memcpy(self.shared.block, run->dispatch->block, sizeof self.shared.block);
    if (setjmp(self.escape))
        return;
    for (uint64_t first, end; take_blocks(run, &first, &end);)
        run->entry(&self.shared, first, end);
}

/* NULL if there can be none. A crew left over from before a fork is abandoned, since another thread
 * may be looking at it. */
static jt_crew *crew_of(jt_cpu *cpu)
{
    jt_crew *crew = atomic_load(&cpu->crew);
    if (crew && jt_crew_is_here(crew))
        return crew;
    jt_crew *made = jt_crew_create((size_t)cpu->thread_count - 1);
    if (!made || atomic_compare_exchange_strong(&cpu->crew, &crew, made))
        return made;
    jt_crew_free(made);
    return crew;
}

jt_status jt_cpu_launch(jt_driver *driver, void *function, const jt_dispatch *dispatch,
                        jt_stream stream, jt_error **err)
{
    (void)stream;
    jt_cpu *cpu = (jt_cpu *)driver;
    grid_run run = {
        .dispatch = dispatch,
        .blocks = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2],
        .failed = ATOMIC_FLAG_INIT,
    };
    memcpy(&run.entry, &function, sizeof run.entry);
    run.workers =
        run.blocks < (uint64_t)cpu->thread_count ? run.blocks : (uint64_t)cpu->thread_count;

    jt_crew *crew = run.workers > 1 ? crew_of(cpu) : NULL;
    if (crew)
        jt_crew_run(crew, run.workers - 1, run_share, &run);
    else
        run_share(&run);
    fflush(stdout); /* what the kernel printed */
    return run.failure ? jt_error_pass(run.failure, err) : JT_OK;
}
