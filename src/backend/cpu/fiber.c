#include "backend/cpu/fiber.h"

#include <string.h>

__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *address, size_t size);

/* Where a new fiber's first switch returns to. It calls one saved register with another, and marks
 * the end of the stack for debuggers. */
void jt_fiber_begin(void);

#define FUNCTION(name) \
    ".globl " #name "\n.hidden " #name "\n.type " #name ", %function\n.p2align 4\n" #name ":\n"

/* A switch saves only what a call must preserve, in a frame of FRAME_WORDS. */
#if defined(__x86_64__)

enum {
    FRAME_WORDS = 7,
    RUN_WORD = 3,
    USER_WORD = 2,
    RETURN_WORD = 6
};

// clang-format off
__asm__(".pushsection .text\n"
        FUNCTION(jt_fiber_swap)
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        FUNCTION(jt_fiber_begin)
        ".cfi_startproc\n.cfi_undefined rip\n"
        "mov %r13, %rdi\n"
        "call *%r12\n"
        "ud2\n"
        ".cfi_endproc\n"
        ".popsection\n");
// clang-format on

#elif defined(__aarch64__)

enum {
    FRAME_WORDS = 20,
    RUN_WORD = 0,
    USER_WORD = 1,
    RETURN_WORD = 11
};

// clang-format off
__asm__(".pushsection .text\n"
        FUNCTION(jt_fiber_swap)
        "hint 34\n" /* bti c */
        "sub sp, sp, 160\n"
        "stp x19, x20, [sp]\n"      "stp x21, x22, [sp, 16]\n"  "stp x23, x24, [sp, 32]\n"
        "stp x25, x26, [sp, 48]\n"  "stp x27, x28, [sp, 64]\n"  "stp x29, x30, [sp, 80]\n"
        "stp d8, d9, [sp, 96]\n"    "stp d10, d11, [sp, 112]\n" "stp d12, d13, [sp, 128]\n"
        "stp d14, d15, [sp, 144]\n"
        "mov x2, sp\n"
        "str x2, [x0]\n"
        "mov sp, x1\n"
        "ldp x19, x20, [sp]\n"      "ldp x21, x22, [sp, 16]\n"  "ldp x23, x24, [sp, 32]\n"
        "ldp x25, x26, [sp, 48]\n"  "ldp x27, x28, [sp, 64]\n"  "ldp x29, x30, [sp, 80]\n"
        "ldp d8, d9, [sp, 96]\n"    "ldp d10, d11, [sp, 112]\n" "ldp d12, d13, [sp, 128]\n"
        "ldp d14, d15, [sp, 144]\n"
        "add sp, sp, 160\n"
        "ret\n"
        FUNCTION(jt_fiber_begin)
        ".cfi_startproc\n.cfi_undefined x30\n"
        "mov x0, x20\n"
        "blr x19\n"
        "brk 0\n"
        ".cfi_endproc\n"
        ".popsection\n");
// clang-format on

#else
#error "jitney runs on x86-64 and aarch64"
#endif

void jt_fiber_prepare(jt_fiber *fiber, void *bottom, size_t size, void (*run)(void *), void *user)
{
    uintptr_t *frame = (uintptr_t *)(((uintptr_t)bottom + size) & ~(uintptr_t)15) - FRAME_WORDS;
    memset(frame, 0, FRAME_WORDS * sizeof *frame);
    frame[RUN_WORD] = (uintptr_t)run;
    frame[USER_WORD] = (uintptr_t)user;
    frame[RETURN_WORD] = (uintptr_t)jt_fiber_begin;
    *fiber = (jt_fiber){frame, bottom, size};
}

void jt_fiber_switch_sanitized(jt_fiber *from, const jt_fiber *to)
{
    void *state;
    __sanitizer_start_switch_fiber(&state, to->bottom, to->size);
    jt_fiber_swap(&from->resume, to->resume);
    __sanitizer_finish_switch_fiber(state, NULL, NULL);
}

/* Not instrumented: its own frame would be on the shadow stack that it has just given up. */
__attribute__((no_sanitize_address)) void jt_fiber_finish(const jt_fiber *to)
{
    void *unused;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(NULL, to->bottom, to->size);
    jt_fiber_swap(&unused, to->resume);
    __builtin_unreachable();
}

void jt_fiber_abandon(const jt_fiber *fiber)
{
    if (__asan_unpoison_memory_region && fiber->resume)
        __asan_unpoison_memory_region(fiber->resume, (uintptr_t)fiber->bottom + fiber->size -
                                                         (uintptr_t)fiber->resume);
}
