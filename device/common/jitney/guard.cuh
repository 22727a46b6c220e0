// Index checks. Without JT_CHECK the guard is empty, and the checks compile to nothing.
#pragma once

#include <jitney/layout.h>

namespace jt::detail
{

#ifdef JT_CHECK

struct guard {
    jt_guard state;

    __device__ bool allows(long axis, long index, long extent) const
    {
        if (index >= 0 && index < extent)
            return true;
        jt_bad_index *report = state.report;
        if (atomicCAS(&report->claimed, 0, 1) == 0)
            *report = {1,
                       state.argument,
                       state.piece,
                       axis < 0 ? axis : axis + state.first_axis,
                       index,
                       extent,
                       {blockIdx.x, blockIdx.y, blockIdx.z},
                       {threadIdx.x, threadIdx.y, threadIdx.z}};
        return false;
    }

    __device__ void *sink() const { return (char *)state.report + JT_SINK_OFFSET; }
    __device__ void enter_piece(long piece) { state.piece = piece; }
    __device__ void drop_axis() { state.first_axis++; }
};

#define JT_GUARD_MEMBER detail::guard guard_
#define JT_GUARDED(...) __VA_ARGS__

#else

#define JT_GUARD_MEMBER static_assert(true)
#define JT_GUARDED(...)

#endif

} // namespace jt::detail
