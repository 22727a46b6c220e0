// The functions that CUDA shares with the C library, with CUDA's overloads.
#pragma once

#include <jitney/cpu/overload.cuh>

// Older GCC takes a template for a clash with <cmath>'s function, unless their parameters differ.
#if __GNUC__ < 12 && !defined(__clang__)
#define JT_APART(...) (__VA_ARGS__, decltype(nullptr) = nullptr)
#else
#define JT_APART(...) (__VA_ARGS__)
#endif

#define JT_LIBM(Double, Float, name, doubles, floats, arguments) \
    extern "C" Double name doubles noexcept;                     \
    extern "C" Float name##f floats noexcept;                    \
    JT_YIELDING Float name JT_APART floats                       \
    {                                                            \
        return name##f arguments;                                \
    }
#define JT_UNARY(name) JT_LIBM(double, float, name, (double), (float x), (x))
#define JT_TO_INTEGER(Integer, name) JT_LIBM(Integer, Integer, name, (double), (float x), (x))
#define JT_WITH(Other, name) \
    JT_LIBM(double, float, name, (double, Other), (float x, Other n), (x, n))
#define JT_BINARY(name) JT_LIBM(double, float, name, (double, double), (float x, float y), (x, y))

JT_UNARY(acos)
JT_UNARY(acosh)
JT_UNARY(asin)
JT_UNARY(asinh)
JT_UNARY(atan)
JT_UNARY(atanh)
JT_UNARY(cbrt)
JT_UNARY(ceil)
JT_UNARY(cos)
JT_UNARY(cosh)
JT_UNARY(erf)
JT_UNARY(erfc)
JT_UNARY(exp)
JT_UNARY(exp10)
JT_UNARY(exp2)
JT_UNARY(expm1)
JT_UNARY(fabs)
JT_UNARY(floor)
JT_UNARY(j0)
JT_UNARY(j1)
JT_UNARY(lgamma)
JT_UNARY(log)
JT_UNARY(log10)
JT_UNARY(log1p)
JT_UNARY(log2)
JT_UNARY(logb)
JT_UNARY(nearbyint)
JT_UNARY(rint)
JT_UNARY(round)
JT_UNARY(sin)
JT_UNARY(sinh)
JT_UNARY(sqrt)
JT_UNARY(tan)
JT_UNARY(tanh)
JT_UNARY(tgamma)
JT_UNARY(trunc)
JT_UNARY(y0)
JT_UNARY(y1)
JT_BINARY(atan2)
JT_BINARY(copysign)
JT_BINARY(fdim)
JT_BINARY(fmax)
JT_BINARY(fmin)
JT_BINARY(fmod)
JT_BINARY(hypot)
JT_BINARY(nextafter)
JT_BINARY(pow)
JT_BINARY(remainder)
JT_TO_INTEGER(int, ilogb)
JT_TO_INTEGER(long, lrint)
JT_TO_INTEGER(long, lround)
JT_TO_INTEGER(long long, llrint)
JT_TO_INTEGER(long long, llround)
JT_WITH(int *, frexp)
JT_WITH(int, ldexp)
JT_WITH(int, scalbn)
JT_WITH(long, scalbln)
JT_LIBM(double, float, fma, (double, double, double), (float x, float y, float z), (x, y, z))
JT_LIBM(double, float, jn, (int, double), (int n, float x), (n, x))
JT_LIBM(double, float, yn, (int, double), (int n, float x), (n, x))
JT_LIBM(double, float, modf, (double, double *), (float x, float *whole), (x, whole))
JT_LIBM(double, float, remquo, (double, double, int *), (float x, float y, int *q), (x, y, q))
JT_LIBM(void, void, sincos, (double, double *, double *), (float x, float *s, float *c), (x, s, c))

#undef JT_BINARY
#undef JT_WITH
#undef JT_TO_INTEGER
#undef JT_UNARY
#undef JT_LIBM

extern "C" {
double nan(const char *) noexcept;
float nanf(const char *) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}

// GCC calls the library for these on x86-64, and so cannot vectorise a kernel that uses one.
#if defined(__x86_64__) && !defined(__clang__)
#define JT_PICK(T, name, better)                                                           \
    extern "C" inline __attribute__((gnu_inline, always_inline)) T name(T x, T y) noexcept \
    {                                                                                      \
        return (x better y) | (y != y) ? x : y;                                            \
    }
JT_PICK(float, fminf, <)
JT_PICK(float, fmaxf, >)
JT_PICK(double, fmin, <)
JT_PICK(double, fmax, >)
#undef JT_PICK
#endif

JT_YIELDING long abs JT_APART(long x)
{
    return labs(x);
}
JT_YIELDING long long abs JT_APART(long long x)
{
    return llabs(x);
}
JT_YIELDING float abs JT_APART(float x)
{
    return fabsf(x);
}
JT_YIELDING double abs JT_APART(double x)
{
    return fabs(x);
}
JT_YIELDING float pow(float x, int n)
{
    return n > -(1 << 24) && n < 1 << 24 ? powf(x, n) : float(pow(double(x), double(n)));
}

#define JT_CLASSIFY(name)                    \
    JT_YIELDING bool name JT_APART(float x)  \
    {                                        \
        return __builtin_##name(x);          \
    }                                        \
    JT_YIELDING bool name JT_APART(double x) \
    {                                        \
        return __builtin_##name(x);          \
    }
JT_CLASSIFY(isfinite)
JT_CLASSIFY(isinf)
JT_CLASSIFY(isnan)
JT_CLASSIFY(signbit)
#undef JT_CLASSIFY

#define JT_ORDER(prefix, Result, A, B)        \
    inline Result prefix##min(A a, B b)       \
    {                                         \
        return (Result)a < (Result)b ? a : b; \
    }                                         \
    inline Result prefix##max(A a, B b)       \
    {                                         \
        return (Result)a > (Result)b ? a : b; \
    }
#define JT_ORDER_INTEGERS(T)                       \
    JT_ORDER(, T, T, T)                            \
    JT_ORDER(, unsigned T, unsigned T, unsigned T) \
    JT_ORDER(, unsigned T, T, unsigned T)          \
    JT_ORDER(, unsigned T, unsigned T, T)
#define JT_ORDER_FLOATS(Result, A, B)      \
    inline Result min(A a, B b)            \
    {                                      \
        return fmin(Result(a), Result(b)); \
    }                                      \
    inline Result max(A a, B b)            \
    {                                      \
        return fmax(Result(a), Result(b)); \
    }
JT_ORDER_INTEGERS(int)
JT_ORDER_INTEGERS(long)
JT_ORDER_INTEGERS(long long)
JT_ORDER(, long long, long, long long)
JT_ORDER(, long long, long long, long)
JT_ORDER(, unsigned long long, unsigned long, unsigned long long)
JT_ORDER(, unsigned long long, unsigned long long, unsigned long)
JT_ORDER(u, unsigned, unsigned, unsigned)
JT_ORDER(ll, long long, long long, long long)
JT_ORDER(ull, unsigned long long, unsigned long long, unsigned long long)
JT_ORDER_FLOATS(float, float, float)
JT_ORDER_FLOATS(double, double, double)
JT_ORDER_FLOATS(double, float, double)
JT_ORDER_FLOATS(double, double, float)
#undef JT_ORDER_FLOATS
#undef JT_ORDER_INTEGERS
#undef JT_ORDER

#undef JT_APART

// glibc's <math.h> declares these names too.
#define JT_CLASSIFY(name, test)                     \
    extern "C" inline int name(double x) noexcept   \
    {                                               \
        return test(x);                             \
    }                                               \
    extern "C" inline int name##f(float x) noexcept \
    {                                               \
        return test(x);                             \
    }
JT_CLASSIFY(__finite, isfinite)
JT_CLASSIFY(__isinf, isinf)
JT_CLASSIFY(__isnan, isnan)
JT_CLASSIFY(__signbit, signbit)
#undef JT_CLASSIFY

// The fast forms are the accurate ones. glibc's <math.h> declares these names and does not export
// them, so they are defined as it declares them.
extern "C" {
inline float __cosf(float x) noexcept
{
    return cosf(x);
}
inline float __exp10f(float x) noexcept
{
    return exp10f(x);
}
inline float __expf(float x) noexcept
{
    return expf(x);
}
inline float __log10f(float x) noexcept
{
    return log10f(x);
}
inline float __log2f(float x) noexcept
{
    return log2f(x);
}
inline float __logf(float x) noexcept
{
    return logf(x);
}
inline float __powf(float x, float y) noexcept
{
    return powf(x, y);
}
inline void __sincosf(float x, float *s, float *c) noexcept
{
    sincosf(x, s, c);
}
inline float __sinf(float x) noexcept
{
    return sinf(x);
}
inline float __tanf(float x) noexcept
{
    return tanf(x);
}
inline float __tanhf(float x) noexcept
{
    return tanhf(x);
}
}

JT_YIELDING float __fdividef(float x, float y)
{
    return x / y;
}
JT_YIELDING float fdividef(float x, float y)
{
    return x / y;
}
JT_YIELDING double fdivide(double x, double y)
{
    return x / y;
}
JT_YIELDING float __saturatef(float x)
{
    return x >= 1 ? 1 : x > 0 ? x : 0;
}
