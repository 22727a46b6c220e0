// The CUDA dialect for a host compiler. No system header is included, which keeps compiles short.
#pragma once

#include <jitney/cpu/qualifiers.cuh>

#include <jitney/cpu/atomics.cuh>
#include <jitney/cpu/bits.cuh>
#include <jitney/cpu/block.cuh>
#include <jitney/cpu/entry.cuh>
#include <jitney/cpu/extremes.cuh>
#include <jitney/cpu/libc.cuh>
#include <jitney/cpu/math.cuh>
#include <jitney/cpu/packed.cuh>
#include <jitney/cpu/rounding.cuh>
#include <jitney/cpu/special.cuh>
#include <jitney/cpu/unsupported.cuh>
#include <jitney/cpu/warp.cuh>
#include <vector_types.h>

#include <jitney/implicit.cuh>
