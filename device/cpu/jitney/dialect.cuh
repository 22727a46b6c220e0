// The CUDA dialect for a host compiler. No system header is included, which keeps compiles short.
#pragma once

#include <jitney/cpu/qualifiers.cuh>
#include <jitney/implicit.cuh>

#include <jitney/assert.cuh>
#include <jitney/cpu/atomics.cuh>
#include <jitney/cpu/libc.cuh>
#include <jitney/cpu/thread.cuh>
#include <vector_types.h>

namespace jt
{

constexpr int warp_size = JT_WARP_SIZE;
#if JT_WARP_SIZE == 64
using lane_mask = unsigned long long;
#else
using lane_mask = unsigned;
#endif

} // namespace jt

constexpr int warpSize = jt::warp_size;
