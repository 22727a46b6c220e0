// The functions through which the host runs a kernel: a range of its blocks, or one thread.
#pragma once

#include <jitney/cpu/loop.cuh>

namespace jt::detail
{

// A reference parameter is refused later, with a better message than a template error.
template <class T> constexpr bool is_value = true;
template <class T> constexpr bool is_value<T &> = false;
template <class T> constexpr bool is_value<T &&> = false;

template <class... A> struct types {
};
template <class... A> types<A...> parameters_of(void (*)(A...));

template <auto Kernel, class... A>
inline void run_blocks(unsigned long first, unsigned long end, const A... values)
{
    const dim3 grid = gridDim;
    if (blockDim.x > 1024)
        __builtin_unreachable();
    uint3 at = {unsigned(first % grid.x), unsigned(first / grid.x % grid.y),
                unsigned(first / grid.x / grid.y)};
    for (unsigned long block = first; block < end; block++) {
        blockIdx = at;
        run_block_in_order<Kernel>(values...);
        if (++at.x == grid.x) {
            at.x = 0;
            if (++at.y == grid.y)
                at.y = 0, at.z++;
        }
    }
}

template <auto Kernel, bool OneThread, class... A, int... I>
inline void unpack(unsigned long first, unsigned long end, types<A...>, indices<I...>)
{
    if constexpr (!(is_value<A> && ...))
        return;
    else if constexpr (OneThread)
        Kernel(*(const A *)worker->arguments[I]...);
    else
        run_blocks<Kernel, A...>(first, end, *(const A *)worker->arguments[I]...);
}

template <class... A> count_to<sizeof...(A)> positions_of(void (*)(A...));

} // namespace jt::detail

// The names from here on are reserved ones, because they are used after the source's macros.

template <auto Kernel, bool OneThread>
inline void __jt_enter(jt_cpu_worker *own, unsigned long first, unsigned long end)
{
    using namespace jt::detail;
    worker = own;
    gridDim = dim3(own->grid[0], own->grid[1], own->grid[2]);
    blockDim = dim3(own->block[0], own->block[1], own->block[2]);
    if constexpr (OneThread) {
        blockIdx = {own->block_index[0], own->block_index[1], own->block_index[2]};
        threadIdx = {own->thread_index[0], own->thread_index[1], own->thread_index[2]};
    }
    unpack<Kernel, OneThread>(first, end, decltype(parameters_of(Kernel))(),
                              decltype(positions_of(Kernel))());
}

// Each entry must keep machine code of its own, since the host looks there for waits.
#if __has_attribute(no_icf)
#define __JT_ENTRY extern "C" __attribute__((__flatten__, __no_icf__)) void
#else
#define __JT_ENTRY extern "C" __attribute__((__flatten__)) void
#endif

#ifdef JT_CHECK // the host runs the threads one by one, in an order of its own
#define __JT_BLOCKS_ENTRY(number, kernel)
#else
#define __JT_BLOCKS_ENTRY(number, kernel)                                                     \
    __JT_ENTRY __jt_blocks_##number(jt_cpu_worker *__w, unsigned long __a, unsigned long __b) \
    {                                                                                         \
        __jt_enter<kernel, false>(__w, __a, __b);                                             \
    }
#endif

#define __JT_ENTRIES(number, kernel)                    \
    __JT_BLOCKS_ENTRY(number, kernel)                   \
    __JT_ENTRY __jt_thread_##number(jt_cpu_worker *__w) \
    {                                                   \
        __jt_enter<kernel, true>(__w, 0, 0);            \
    }

extern "C" {
// Shows the host where this thread's shared memory lies.
thread_local unsigned char __jt_anchor;

#pragma GCC visibility push(default)
unsigned char *__jt_find_anchor()
{
    return &__jt_anchor;
}
// The linker drops unused sections, but the variables in these two may be asked for later.
char __jt_keeps_data = 1, __jt_keeps_bss;
#pragma GCC visibility pop
}
