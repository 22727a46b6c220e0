// The names that nvcc's own includes leave in scope, and that kernels rely on.
#pragma once

#include <jitney/assert.cuh>
#include <jitney/constants.cuh>
#include <jitney/promotions.cuh>

// Many kernels predate C++17, which took this hint out of the language.
#define register

typedef unsigned short ushort;
typedef unsigned uint;

// Sources written for bare NVRTC often define these themselves, and not always as Linux does.
#ifndef JT_OWN_STDINT
#include <jitney/integers.cuh>
typedef unsigned long ulong;
#endif

namespace std
{

using nullptr_t = decltype(nullptr);
using ::abs, ::isfinite, ::isinf, ::isnan, ::labs, ::llabs, ::signbit;
using ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign, ::cos,
    ::cosh, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::fabs, ::fdim, ::floor, ::fma, ::fmax, ::fmin,
    ::fmod, ::frexp, ::hypot, ::ilogb, ::ldexp, ::lgamma, ::llrint, ::llround, ::log, ::log10,
    ::log1p, ::log2, ::logb, ::lrint, ::lround, ::modf, ::nan, ::nearbyint, ::nextafter, ::pow,
    ::remainder, ::remquo, ::rint, ::round, ::scalbln, ::scalbn, ::sin, ::sinh, ::sqrt, ::tan,
    ::tanh, ::tgamma, ::trunc;
using ::acosf, ::acoshf, ::asinf, ::asinhf, ::atanf, ::atan2f, ::atanhf, ::cbrtf, ::ceilf,
    ::copysignf, ::cosf, ::coshf, ::erff, ::erfcf, ::expf, ::exp2f, ::expm1f, ::fabsf, ::fdimf,
    ::floorf, ::fmaf, ::fmaxf, ::fminf, ::fmodf, ::frexpf, ::hypotf, ::ilogbf, ::ldexpf, ::lgammaf,
    ::llrintf, ::llroundf, ::logf, ::log10f, ::log1pf, ::log2f, ::logbf, ::lrintf, ::lroundf,
    ::modff, ::nanf, ::nearbyintf, ::nextafterf, ::powf, ::remainderf, ::remquof, ::rintf, ::roundf,
    ::scalblnf, ::scalbnf, ::sinf, ::sinhf, ::sqrtf, ::tanf, ::tanhf, ::tgammaf, ::truncf;
using ::free, ::malloc, ::memcpy, ::memset, ::printf;
using ::ptrdiff_t, ::size_t;

} // namespace std
