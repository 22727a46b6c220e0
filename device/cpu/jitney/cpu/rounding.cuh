// Arithmetic and conversions that name their rounding: _rn, _rz, _ru and _rd.
#pragma once

#include <jitney/cpu/math.cuh>

// A reserved name, because the 16-bit types use these after the source's macros.
enum __jt_rounding {
    __jt_rn,
    __jt_rd,
    __jt_ru,
    __jt_rz
};

namespace jt::detail
{

int set_rounding(int mode) noexcept __asm__("fesetround");

#if defined(__x86_64__)
constexpr int rounding_modes[] = {0, 0x400, 0x800, 0xc00};
#define JT_FLOAT_REGISTER "+x"
#elif defined(__aarch64__)
constexpr int rounding_modes[] = {0, 0x800000, 0x400000, 0xc00000};
#define JT_FLOAT_REGISTER "+w"
#else
#error "the CPU back end needs x86-64 or aarch64"
#endif

// Hides where a value came from, so that no product is fused with a sum across this point.
template <class T> inline T unfused(T value)
{
    __asm__("" : JT_FLOAT_REGISTER(value));
    return value;
}

// Also keeps the value's computation on its own side of a change of rounding mode.
template <class T> inline T pinned(T value)
{
    __asm__ volatile("" : "+m"(value) : : "memory");
    return value;
}

#undef JT_FLOAT_REGISTER

template <__jt_rounding Mode, class Operation, class... T>
inline auto rounded(Operation operation, T... operands)
{
    if constexpr (Mode == __jt_rn) {
        return unfused(operation(unfused(operands)...));
    } else {
        set_rounding(rounding_modes[Mode]);
        auto result = pinned(operation(pinned(operands)...));
        set_rounding(rounding_modes[__jt_rn]);
        return result;
    }
}

template <__jt_rounding Mode, class To, class From> inline To to_float(From value)
{
    // A long double holds any From, so there is one rounding whatever the compiler's method.
    if constexpr (Mode == __jt_rn)
        return To(value);
    else
        return rounded<Mode>([](long double exact) { return To(exact); }, (long double)value);
}

} // namespace jt::detail

// Saturates. NaN gives what PTX documents: 0, or only the top bit where either type has 64 bits.
template <__jt_rounding Mode, class To, class From> inline To __jt_to_integer(From value)
{
    constexpr To top_bit = To(1ULL << (8 * sizeof(To) - 1));
    constexpr To lowest = To(-1) < 0 ? top_bit : 0, highest = To(~lowest);
    if (value != value)
        return sizeof(To) == 8 || sizeof(From) == 8 ? top_bit : 0;
    From whole = Mode == __jt_rn   ? rint(value)
                 : Mode == __jt_rd ? floor(value)
                 : Mode == __jt_ru ? ceil(value)
                                   : value;
    return whole <= From(lowest) ? lowest : whole >= From(highest) ? highest : To(whole);
}

#define JT_EACH_MODE(JT_DO, ...) \
    JT_DO(rn, __VA_ARGS__)       \
    JT_DO(rd, __VA_ARGS__)       \
    JT_DO(ru, __VA_ARGS__)       \
    JT_DO(rz, __VA_ARGS__)
#define JT_OPERATION(mode, T, name, parameters, result, ...)                                    \
    JT_YIELDING T name##_##mode parameters                                                      \
    {                                                                                           \
        return jt::detail::rounded<__jt_##mode>([] parameters { return result; }, __VA_ARGS__); \
    }
#define JT_TO_INTEGER(mode, name, To, From)         \
    JT_YIELDING To name##_##mode(From x)            \
    {                                               \
        return __jt_to_integer<__jt_##mode, To>(x); \
    }
#define JT_TO_FLOAT(mode, name, To, From)                \
    JT_YIELDING To name##_##mode(From x)                 \
    {                                                    \
        return jt::detail::to_float<__jt_##mode, To>(x); \
    }

#define JT_BOTH_WAYS(T, Integer, name)                      \
    JT_EACH_MODE(JT_TO_INTEGER, __##T##2##name, Integer, T) \
    JT_EACH_MODE(JT_TO_FLOAT, __##name##2##T, T, Integer)
#define JT_PRECISION(T, prefix, fused)                                           \
    JT_EACH_MODE(JT_OPERATION, T, prefix##add, (T x, T y), x + y, x, y)          \
    JT_EACH_MODE(JT_OPERATION, T, prefix##sub, (T x, T y), x - y, x, y)          \
    JT_EACH_MODE(JT_OPERATION, T, prefix##mul, (T x, T y), (x * y), x, y)        \
    JT_EACH_MODE(JT_OPERATION, T, prefix##div, (T x, T y), x / y, x, y)          \
    JT_EACH_MODE(JT_OPERATION, T, prefix##rcp, (T x), 1 / x, x)                  \
    JT_EACH_MODE(JT_OPERATION, T, prefix##sqrt, (T x), sqrt(x), x)               \
    JT_EACH_MODE(JT_OPERATION, T, fused, (T x, T y, T z), fma(x, y, z), x, y, z) \
    JT_BOTH_WAYS(T, int, int)                                                    \
    JT_BOTH_WAYS(T, unsigned, uint)                                              \
    JT_BOTH_WAYS(T, long long, ll)                                               \
    JT_BOTH_WAYS(T, unsigned long long, ull)

JT_PRECISION(float, __f, __fmaf)
JT_PRECISION(double, __d, __fma)
JT_EACH_MODE(JT_OPERATION, float, __fmaf_ieee, (float x, float y, float z), fma(x, y, z), x, y, z)
JT_EACH_MODE(JT_TO_FLOAT, __double2float, float, double)

#undef JT_PRECISION
#undef JT_BOTH_WAYS
#undef JT_TO_FLOAT
#undef JT_TO_INTEGER
#undef JT_OPERATION
#undef JT_EACH_MODE

JT_YIELDING float __frsqrt_rn(float x)
{
    return float(1 / sqrt(double(x)));
}
