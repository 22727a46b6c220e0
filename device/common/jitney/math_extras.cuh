// What <math.h> and <cmath> add to the prelude.
#pragma once

typedef float float_t;
typedef double double_t;

// Templates, so that the C++ library's own functions win where both are present.
#define JT_RELATION(name, holds)                                           \
    template <int = 0> __device__ inline bool name(double __a, double __b) \
    {                                                                      \
        return holds;                                                      \
    }
JT_RELATION(isgreater, __a > __b)
JT_RELATION(isgreaterequal, __a >= __b)
JT_RELATION(isless, __a < __b)
JT_RELATION(islessequal, __a <= __b)
JT_RELATION(islessgreater, __a<__b || __a> __b)
JT_RELATION(isunordered, __a != __a || __b != __b)
#undef JT_RELATION

#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif

#define JT_CLASSIFY(Type, smallest)                               \
    template <int = 0> __device__ inline int fpclassify(Type __a) \
    {                                                             \
        return isnan(__a)             ? FP_NAN                    \
               : isinf(__a)           ? FP_INFINITE               \
               : __a == 0             ? FP_ZERO                   \
               : fabs(__a) < smallest ? FP_SUBNORMAL              \
                                      : FP_NORMAL;                \
    }                                                             \
    template <int = 0> __device__ inline bool isnormal(Type __a)  \
    {                                                             \
        return fpclassify(__a) == FP_NORMAL;                      \
    }
JT_CLASSIFY(float, FLT_MIN)
JT_CLASSIFY(double, DBL_MIN)
#undef JT_CLASSIFY

// In an inner namespace, so that <cmath> can still declare its own under older GCC.
namespace std
{
inline namespace __jt_math
{
using ::double_t, ::float_t, ::fpclassify, ::isgreater, ::isgreaterequal, ::isless, ::islessequal,
    ::islessgreater, ::isnormal, ::isunordered;
}
} // namespace std
