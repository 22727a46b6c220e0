// The built-in variables, and the loop that runs a kernel's threads.
#pragma once

#include <jitney/cpu_abi.h>
#include <vector_types.h>

#ifdef JT_LIST_KERNELS
#define __global__ __attribute__((used, aligned(JT_CPU_KERNEL_MARK)))
#else
#define __global__
#endif

// Static, and never addressed, so that the compiler keeps them in registers and vectorises.
static thread_local uint3 threadIdx, blockIdx;
static thread_local dim3 blockDim, gridDim;

namespace jt::detail
{

static thread_local jt_cpu_worker *worker;

// Ends the launch with an error that names the calling thread. `file` may be null.
[[noreturn]] __attribute__((cold)) static inline void fail(const char *what, const char *file,
                                                           int line)
{
    const unsigned block[] = {blockIdx.x, blockIdx.y, blockIdx.z};
    const unsigned thread[] = {threadIdx.x, threadIdx.y, threadIdx.z};
    worker->fail(worker, what, file, line, block, thread);
    __builtin_unreachable();
}

template <class... A> struct types {
};
template <class... A> types<A...> parameters_of(void (*)(A...));

template <int... I> struct indices {
};
template <int N, int... I> struct count_to : count_to<N - 1, N - 1, I...> {
};
template <int... I> struct count_to<0, I...> : indices<I...> {
};

// A reference parameter is refused later, with a better message than a template error.
template <class T> struct stored {
    using type = T;
};
template <class T> struct stored<T &> : stored<T> {
};
template <class T> struct stored<T &&> : stored<T> {
};

// Vectorising across threads turns `if (i < n) y[i] = ...` into masked stores. AMD's processors
// before AVX-512 take twice as long over those as over scalar code, so there it is prevented.
inline void between_threads()
{
#if (defined(__znver1__) || defined(__znver2__) || defined(__znver3__)) && !defined(__AVX512F__)
    asm volatile("");
#endif
}

inline void shuffle(unsigned short *order, unsigned count, unsigned long seed)
{
    for (unsigned i = 0; i < count; i++) {
        seed = seed * 6364136223846793005ul + 1442695040888963407ul;
        unsigned other = unsigned((seed >> 32) * (i + 1) >> 32);
        order[i] = other == i ? 0 : order[other];
        order[other] = (unsigned short)i;
    }
}

template <auto Kernel, class... A>
inline void run_blocks(unsigned long first, unsigned long end, typename stored<A>::type... values)
{
    const dim3 grid = gridDim, block = blockDim;
    if (block.x > 1024)
        __builtin_unreachable();
    uint3 at = {unsigned(first % grid.x), unsigned(first / grid.x % grid.y),
                unsigned(first / grid.x / grid.y)};
    for (unsigned long count = end - first; count; count--) {
        blockIdx = at;
#ifdef JT_CHECK
        unsigned short order[1024];
        unsigned threads = block.x * block.y * block.z;
        shuffle(order, threads, end - count);
        for (unsigned i = 0; i < threads; i++) {
            threadIdx = {order[i] % block.x, order[i] / block.x % block.y,
                         order[i] / block.x / block.y};
            Kernel(A(values)...);
        }
#else
        for (unsigned z = 0; z < block.z; z++)
            for (unsigned y = 0; y < block.y; y++)
                for (unsigned x = 0; x < block.x; x++) {
                    threadIdx = {x, y, z};
                    Kernel(A(values)...);
                    between_threads();
                }
#endif
        if (++at.x == grid.x) {
            at.x = 0;
            if (++at.y == grid.y)
                at.y = 0, at.z++;
        }
    }
}

template <auto Kernel, class... A, int... I>
inline void unpack(unsigned long first, unsigned long end, types<A...>, indices<I...>)
{
    run_blocks<Kernel, A...>(first, end, *(typename stored<A>::type *)worker->arguments[I]...);
}

template <auto Kernel, class... A>
inline void start(jt_cpu_worker *own, unsigned long first, unsigned long end, types<A...> list)
{
    worker = own;
    gridDim = dim3(own->grid[0], own->grid[1], own->grid[2]);
    blockDim = dim3(own->block[0], own->block[1], own->block[2]);
    unpack<Kernel>(first, end, list, count_to<sizeof...(A)>());
}

} // namespace jt::detail

// A reserved name, because it is used after the source and its macros.
template <auto Kernel>
__attribute__((flatten)) void __jt_enter(jt_cpu_worker *worker, unsigned long first,
                                         unsigned long end)
{
    jt::detail::start<Kernel>(worker, first, end, decltype(jt::detail::parameters_of(Kernel))());
}
