// The maths functions on integers and on mixed types, as nvcc has them from the C++ library. One
// difference keeps NVRTC's own rule: a float with an integer gives a float.
#pragma once

namespace jt::detail
{

template <class Sum, int Refusals> struct floating {
};
#define JT_FLOATING(Sum, Type)            \
    template <> struct floating<Sum, 0> { \
        using type = Type;                \
    }
JT_FLOATING(float, float);
JT_FLOATING(double, double);
JT_FLOATING(int, double);
JT_FLOATING(unsigned, double);
JT_FLOATING(long, double);
JT_FLOATING(unsigned long, double);
JT_FLOATING(long long, double);
JT_FLOATING(unsigned long long, double);
#undef JT_FLOATING

template <class Void, int Arity, class... A> struct promoted {
};
template <int Arity, class... A>
struct promoted<decltype(void((A() + ... + 0))), Arity, A...>
    : floating<decltype((A() + ... + 0)), (sizeof...(A) != Arity) + (__is_class(A) + ...)> {
};

} // namespace jt::detail

// The empty pack makes each of these give way to any other overload that fits as well.
#define JT_PROMOTED(...) typename jt::detail::promoted<void, __VA_ARGS__, None...>::type
#define JT_UNARY(name)                                             \
    template <class A, class... None, class R = JT_PROMOTED(1, A)> \
    __device__ inline auto name(A a, None...)                      \
    {                                                              \
        return name(R(a));                                         \
    }
#define JT_BINARY(name)                                                        \
    template <class A, class B, class... None, class R = JT_PROMOTED(2, A, B)> \
    __device__ inline R name(A a, B b, None...)                                \
    {                                                                          \
        return name(R(a), R(b));                                               \
    }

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
JT_UNARY(exp2)
JT_UNARY(expm1)
JT_UNARY(fabs)
JT_UNARY(floor)
JT_UNARY(isfinite)
JT_UNARY(isinf)
JT_UNARY(isnan)
JT_UNARY(lgamma)
JT_UNARY(llrint)
JT_UNARY(llround)
JT_UNARY(log)
JT_UNARY(log10)
JT_UNARY(log1p)
JT_UNARY(log2)
JT_UNARY(lrint)
JT_UNARY(lround)
JT_UNARY(rint)
JT_UNARY(round)
JT_UNARY(signbit)
JT_UNARY(sin)
JT_UNARY(sinh)
JT_UNARY(sqrt)
JT_UNARY(tan)
JT_UNARY(tanh)
JT_UNARY(tgamma)
JT_UNARY(trunc)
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

template <class A, class B, class C, class... None, class R = JT_PROMOTED(3, A, B, C)>
__device__ inline R fma(A a, B b, C c, None...)
{
    return fma(R(a), R(b), R(c));
}

template <class A, class... None, class R = JT_PROMOTED(1, A)>
__device__ inline R ldexp(A a, int exponent, None...)
{
    return ldexp(R(a), exponent);
}

#undef JT_BINARY
#undef JT_UNARY
#undef JT_PROMOTED
