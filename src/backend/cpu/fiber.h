/* Switching between stacks on one thread, with no system call. */
#ifndef JT_BACKEND_CPU_FIBER_H
#define JT_BACKEND_CPU_FIBER_H

#include <jitney/api.h>

typedef struct jt_fiber {
    void *resume; /* its stack pointer, while it is not running */
    const void *bottom;
    size_t size;
} jt_fiber;

/* Makes `fiber` call `run`, which must end with jt_fiber_finish, when it is first switched to. */
void jt_fiber_prepare(jt_fiber *fiber, void *bottom, size_t size, void (*run)(void *), void *user);

void jt_fiber_swap(void **save, void *resume);

/* AddressSanitizer must be told of every switch. These are null unless it is in the process. */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **state, const void *bottom,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *state, const void **bottom,
                                                           size_t *size);

void jt_fiber_switch_sanitized(jt_fiber *from, const jt_fiber *to);

static inline void jt_fiber_switch(jt_fiber *from, const jt_fiber *to)
{
    if (__builtin_expect(__sanitizer_start_switch_fiber != NULL, 0))
        jt_fiber_switch_sanitized(from, to);
    else
        jt_fiber_swap(&from->resume, to->resume);
}

/* A new fiber calls this first. If `home`, the thread's own stack, started it, it learns its
 * bounds. */
static inline void jt_fiber_started(jt_fiber *home)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, home->size ? NULL : &home->bottom,
                                        home->size ? NULL : &home->size);
}

/* Leaves the running fiber for good. */
_Noreturn void jt_fiber_finish(const jt_fiber *to);
/* For a fiber that is left waiting, before its stack is used again. */
void jt_fiber_abandon(const jt_fiber *fiber);

#endif
