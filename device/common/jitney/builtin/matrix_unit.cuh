// One step of a warp's matrix unit: float16 numbers, two to a word, are multiplied and added up in
// float32. Lane 4g + t holds these words of a (16 x 16) and b (16 x 8), and numbers of their
// product:
//
//   a      [g][2t]  [g + 8][2t]  [g][2t + 8]  [g + 8][2t + 8]
//   b      [2t][g]  [2t + 8][g]
//   sums   [g][2t]  [g][2t + 1]  [g + 8][2t]  [g + 8][2t + 1]
#pragma once

#include <jitney/builtin/folds.cuh>

namespace matrix_unit
{

constexpr int lanes = 32;
constexpr unsigned all_lanes = 0xffffffffu;
using word = unsigned;

JT_INLINE int g()
{
    return threadIdx.x % lanes / 4;
}

JT_INLINE int t()
{
    return threadIdx.x % 4;
}

// Over the four lanes of one g. Each gets the same bits.
JT_INLINE float sum_over_t(float part)
{
    part = __fadd_rn(part, __shfl_xor_sync(all_lanes, part, 1));
    return __fadd_rn(part, __shfl_xor_sync(all_lanes, part, 2));
}

#ifndef JT_CPU

JT_INLINE word rounded(float first, float second)
{
    word both;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(second), "f"(first));
    return both;
}

JT_INLINE float number_in(word both, int which)
{
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(u16(both >> 16 * which)));
    return number;
}

JT_INLINE void multiply(float (&sums)[4], const word (&a)[4], const word (&b)[2])
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

#else

inline word rounded(float first, float second)
{
    return half_bits(first) | word(half_bits(second)) << 16;
}

inline float number_in(word both, int which)
{
    return unpack(f16{u16(both >> 16 * which)});
}

// A model with the hardware's faults, so that the CPU's tests of accuracy mean something: the terms
// are cut to 25 bits below the largest, and their sum is rounded toward zero.
inline float truncated_sum(const double (&terms)[17])
{
    double largest = 0, plain = 0;
    for (double term : terms)
        largest = fabs(term) > largest ? fabs(term) : largest, plain += term;
    if (!(plain - plain == 0) || largest == 0)
        return float(plain);
    const double unit =
        __longlong_as_double(__double_as_longlong(largest) & 0x7ffll << 52) * 0x1p-24;
    long units = 0;
    for (double term : terms)
        units += long(term / unit);
    return float(__longlong_as_double(__double_as_longlong(units * unit) & -(1ll << 29)));
}

__attribute__((noinline)) inline void multiply(float (&sums)[4], const word (&a)[4],
                                               const word (&b)[2])
{
    __shared__ struct {
        float a[16][16], b[16][8];
    } of_warps[JT_PAIR_THREADS / lanes];
    auto &whole = of_warps[threadIdx.x / lanes];
    __syncwarp();
    JT_FOR(h, 2)
    {
        JT_FOR(e, 4) whole.a[g() + e % 2 * 8][2 * t() + e / 2 * 8 + h] = number_in(a[e], h);
        JT_FOR(e, 2) whole.b[2 * t() + e * 8 + h][g()] = number_in(b[e], h);
    }
    __syncwarp();
    JT_FOR(e, 4)
    {
        double terms[17];
        terms[16] = sums[e];
        JT_FOR(k, 16) terms[k] = double(whole.a[g() + e / 2 * 8][k]) * whole.b[k][2 * t() + e % 2];
        sums[e] = truncated_sum(terms);
    }
}

#endif

} // namespace matrix_unit
