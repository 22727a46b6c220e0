// The function through which the host runs a range of a kernel's blocks.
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
#ifdef JT_CHECK
        run_block_shuffled<Kernel>(block, values...);
#else
        run_block_in_order<Kernel>(values...);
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
    if constexpr ((is_value<A> && ...))
        run_blocks<Kernel, A...>(first, end, *(const A *)worker->arguments[I]...);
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
