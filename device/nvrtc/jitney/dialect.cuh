// What NVRTC lacks of the dialect. This must not need the toolkit's headers.
#pragma once

// CCCL, and many sources, define INT_MAX and its kin again with other spellings of the same values.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_suppress 47
#else
#pragma diag_suppress 47
#endif

#include <jitney/implicit.cuh>

#define __jt_assert_failed(text) __assertfail(text, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1)

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

// Under nvcc int64_t is long, and so mixes with sizes and with the jt:: types' extents.
#define JT_MIXED(Result, A, B)                         \
    template <int = 0> __device__ Result min(A a, B b) \
    {                                                  \
        return min((Result)a, (Result)b);              \
    }                                                  \
    template <int = 0> __device__ Result max(A a, B b) \
    {                                                  \
        return max((Result)a, (Result)b);              \
    }
JT_MIXED(long long, long, long long)
JT_MIXED(long long, long long, long)
JT_MIXED(unsigned long long, unsigned long, unsigned long long)
JT_MIXED(unsigned long long, unsigned long long, unsigned long)
#undef JT_MIXED

namespace jt
{

constexpr int warp_size = 32;
using lane_mask = unsigned;

} // namespace jt
