// CUDA's keywords and predefined macros.
#pragma once

#define JT_CPU 1

// A source takes the same branches here as under NVRTC. Its host branches assume a single thread,
// or leave a kernel empty, and would give wrong results with no error.
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_ARCH__ 800

#define __host__
#define __device__
// The host writes these, so the compiler may not take their initial values for constants.
#define __constant__ __attribute__((used))
#define __managed__ __attribute__((used))
#define __grid_constant__

#define __forceinline__ inline
#define __inline_hint__
// Empty, because the C++ library writes __attribute__((__noinline__)).
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#ifndef __clang__
#define __builtin_assume(condition) ((condition) ? (void)0 : __builtin_unreachable())
#endif
