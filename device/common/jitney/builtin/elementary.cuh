// The elementary functions of a formula, for the type `real`. Unless `exact_maths` is set, a GPU
// uses its approximate float32 instructions, and a CPU an exponential that it can vectorise; both
// give 0 where the exponential would be subnormal.
#pragma once

#include <jitney/builtin/number.cuh>

#define JT_INLINE __device__ __forceinline__

namespace pw
{

constexpr double log2_e = 1.4426950408889634, ln_2 = 0.6931471805599453;
constexpr bool approximate = !exact_maths && is_same<real, float>;

#ifdef JT_CPU

// exp(unit * rest) * 2^n, where `rounded` is n + 1.5 * 2^(the fraction's bits).
template <int Degree> JT_INLINE real scaled_series(real rest, double unit, real rounded)
{
    using bits = either<sizeof(real) == 4, u32, u64>;
    constexpr int fraction = sizeof(real) == 4 ? 23 : 52, bias = sizeof(real) == 4 ? 127 : 1023;
    double terms[Degree + 1] = {2};
#pragma GCC unroll 16
    for (int k = 1; k <= Degree; k++)
        terms[k] = terms[k - 1] * unit / k;
    real sum = real(terms[Degree]), half_scale;
#pragma GCC unroll 16
    for (int k = Degree - 1; k >= 0; k--)
        sum = sum * rest + real(terms[k]);
    bits n;
    __builtin_memcpy(&n, &rounded, sizeof n);
    n = (n + (bias - 1)) << fraction; // by halves, the last finite powers are in reach
    __builtin_memcpy(&half_scale, &n, sizeof n);
    return sum * half_scale;
}

// A NaN passes through.
JT_INLINE real limited(real x, real least, real greatest)
{
    x = least > x ? least : x;
    return greatest < x ? greatest : x;
}

JT_INLINE real exp2(real x)
{
    constexpr real rounder = 0x1.8p23;
    x = limited(x, -126, 129);
    const real rounded = x + rounder;
    return scaled_series<7>(x - (rounded - rounder), ln_2, rounded);
}

JT_INLINE real exp(real x)
{
    if constexpr (exact_maths)
        return ::exp(x);
    if constexpr (approximate)
        return exp2(x * real(log2_e));
    constexpr real rounder = 0x1.8p52, ln_2_high = 0x1.62e42feep-1,
                   ln_2_low = 0x1.a39ef35793c76p-33;
    x = limited(x, -708.3, 710.4);
    const real rounded = x * real(log2_e) + rounder, n = rounded - rounder;
    return scaled_series<13>(x - n * ln_2_high - n * ln_2_low, 1, rounded);
}

JT_INLINE real sqrt(real x)
{
    if constexpr (is_same<real, float>)
        return __builtin_sqrtf(x);
    return real(__builtin_sqrt(x));
}

JT_INLINE real rsqrt(real x)
{
    return 1 / sqrt(x);
}

JT_INLINE real divide(real a, real b)
{
    return a / b;
}

#else

JT_INLINE real exp2(real x)
{
#ifdef JT_HIP
    return __builtin_amdgcn_exp2f(float(x));
#else
    float result;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(float(x)));
    return result;
#endif
}

JT_INLINE real exp(real x)
{
    return approximate ? exp2(x * real(log2_e)) : ::exp(x);
}

JT_INLINE real sqrt(real x)
{
    if constexpr (!approximate)
        return ::sqrt(x);
#ifdef JT_HIP
    return __builtin_amdgcn_sqrtf(float(x));
#else
    float result;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(float(x)));
    return result;
#endif
}

JT_INLINE real rsqrt(real x)
{
    return exact_maths ? 1 / ::sqrt(x) : ::rsqrt(x);
}

JT_INLINE real divide(real a, real b)
{
#ifdef JT_HIP // whose fast reciprocal loses the ends of the range
    return a / b;
#else
    if constexpr (!approximate)
        return a / b;
    float result;
    asm("div.full.f32 %0, %1, %2;" : "=f"(result) : "f"(float(a)), "f"(float(b)));
    return result;
#endif
}

#endif

// For a `b` that is not subnormal. On a GPU, 1 / b counts as 0 where that would be.
JT_INLINE real divide_by_normal(real a, real b)
{
#if !defined(JT_CPU) && !defined(JT_HIP)
    if constexpr (approximate) {
        float inverse;
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(float(b)));
        return a * inverse;
    }
#endif
    return divide(a, b);
}

JT_INLINE real log(real x)
{
    return ::log(x);
}

JT_INLINE real pow(real x, real y)
{
    return ::pow(x, y);
}

JT_INLINE real sin(real x)
{
    return ::sin(x);
}

JT_INLINE real cos(real x)
{
    return ::cos(x);
}

// What the loops over a long vector keep.
struct adding {
    real sum = 0;
    JT_INLINE void take(int, real term) { sum += term; }
    JT_INLINE real result() const { return sum; }
};

// The first of equals stays, and a NaN loses to any number.
template <bool Greatest> JT_INLINE bool wins(real next, real best)
{
    return (Greatest ? next > best : next < best) | (is_nan(best) & !is_nan(next));
}

template <bool Greatest, bool Place> struct picking {
    real best = not_a_number<real>();
    int place = 0;
    JT_INLINE void take(int k, real next)
    {
        if (wins<Greatest>(next, best))
            best = next, place = k;
    }
    JT_INLINE real result() const { return Place ? real(place) : best; }
};

} // namespace pw
