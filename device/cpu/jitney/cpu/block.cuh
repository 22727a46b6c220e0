// What a block's threads have in common: shared memory and barriers.
#pragma once

#include <jitney/cpu/waiting.cuh>

// A worker runs one block at a time, and all of that block's threads.
#define __shared__ thread_local

JT_ALWAYS_INLINE static void __jt_barrier(const char *file, int line, int serial)
{
    jt::detail::wait_for_block(0, file, line, serial);
}

JT_ALWAYS_INLINE static int __jt_barrier_count(int vote, const char *file, int line, int serial)
{
    return int(jt::detail::wait_for_block(vote != 0, file, line, serial).in_favour);
}

JT_ALWAYS_INLINE static int __jt_barrier_and(int vote, const char *file, int line, int serial)
{
    return __jt_barrier_count(!vote, file, line, serial) == 0;
}

JT_ALWAYS_INLINE static int __jt_barrier_or(int vote, const char *file, int line, int serial)
{
    return __jt_barrier_count(vote, file, line, serial) != 0;
}

// Macros, because only __COUNTER__ tells apart two barriers on one line.
#define __syncthreads() __jt_barrier(__FILE__, __LINE__, __COUNTER__)
#define __syncthreads_count(...) __jt_barrier_count(__VA_ARGS__, __FILE__, __LINE__, __COUNTER__)
#define __syncthreads_and(...) __jt_barrier_and(__VA_ARGS__, __FILE__, __LINE__, __COUNTER__)
#define __syncthreads_or(...) __jt_barrier_or(__VA_ARGS__, __FILE__, __LINE__, __COUNTER__)
