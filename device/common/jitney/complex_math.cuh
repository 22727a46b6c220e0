// The functions of jt::complex, with the C++ library's branch cuts. Unlike C's, they do not single
// out infinite arguments, which may give NaN. jitney/complex.cuh includes this.
#pragma once

namespace jt
{
inline namespace complex_numbers
{

// Or the complex overloads would hide the real ones.
using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atanh, ::cos, ::cosh, ::exp, ::log,
    ::log10, ::pow, ::sin, ::sinh, ::sqrt, ::tan, ::tanh;

template <class T> __device__ constexpr T real(complex<T> z)
{
    return z.real();
}
template <class T> __device__ constexpr T imag(complex<T> z)
{
    return z.imag();
}
template <class T> __device__ constexpr T norm(complex<T> z)
{
    return z.real() * z.real() + z.imag() * z.imag();
}
template <class T> __device__ constexpr complex<T> conj(complex<T> z)
{
    return {z.real(), -z.imag()};
}
template <class T> __device__ T abs(complex<T> z)
{
    return hypot(z.real(), z.imag());
}
template <class T> __device__ T arg(complex<T> z)
{
    return atan2(z.imag(), z.real());
}

template <class T, class U = T, class R = detail::wider_t<T, U>>
__device__ complex<R> polar(T length, U angle = U())
{
    return {length * cos(R(angle)), angle == 0 ? R(angle) : length * sin(R(angle))};
}

template <class T> __device__ complex<T> proj(complex<T> z)
{
    return isinf(z.real()) || isinf(z.imag()) ? complex<T>(INFINITY, copysign(T(0), z.imag())) : z;
}

template <class T> __device__ complex<T> exp(complex<T> z)
{
    return polar(exp(z.real()), z.imag());
}

template <class T> __device__ complex<T> log(complex<T> z)
{
    T large = fmax(fabs(z.real()), fabs(z.imag())), small = fmin(fabs(z.real()), fabs(z.imag()));
    T length = abs(z);
    bool near_one = length > T(0.75) && length < T(1.5);
    return {near_one ? log1p((large - 1) * (large + 1) + small * small) / 2 : log(length), arg(z)};
}

template <class T> __device__ complex<T> log10(complex<T> z)
{
    return log(z) * T(M_LOG10E);
}

template <class T> __device__ complex<T> sqrt(complex<T> z)
{
    T x = z.real(), y = z.imag();
    if (isinf(y) || z == 0)
        return {fabs(y), y};
    // The sum below must neither overflow nor lose bits to underflow.
    T scale = fabs(x) > 1 || fabs(y) > 1 ? T(0.5) : T(0x1p30);
    T large = sqrt((fabs(x) * (scale * scale) + abs(z * (scale * scale))) / 2) / scale;
    T small = fabs(y) / (2 * large);
    return {x < 0 ? small : large, copysign(x < 0 ? large : small, y)};
}

template <class T, class U, class R = detail::wider_t<T, U>>
__device__ complex<R> pow(complex<T> z, complex<U> w)
{
    if (w == 0)
        return R(1);
    return z == 0 && w.real() > 0 ? complex<R>() : exp(w * log(complex<R>(z)));
}

template <class T, class U, class R = detail::wider_t<T, U>>
__device__ complex<R> pow(complex<T> z, U s)
{
    if (!(fabs(R(s)) <= 64) || s != U(int(s)))
        return pow(z, complex<R>(R(s)));
    // Small whole powers are multiplied out, so that i squared is exactly -1.
    complex<R> result = R(1), square = z;
    for (int n = abs(int(s)); n; n /= 2, square *= square)
        if (n % 2)
            result *= square;
    return R(s) < 0 ? 1 / result : result;
}

template <class T, class U, class R = detail::wider_t<T, U>>
__device__ complex<R> pow(U s, complex<T> w)
{
    return pow(complex<R>(R(s)), w);
}

template <class T> __device__ complex<T> sinh(complex<T> z)
{
    return {sinh(z.real()) * cos(z.imag()), cosh(z.real()) * sin(z.imag())};
}

template <class T> __device__ complex<T> cosh(complex<T> z)
{
    return {cosh(z.real()) * cos(z.imag()), sinh(z.real()) * sin(z.imag())};
}

template <class T> __device__ complex<T> tanh(complex<T> z)
{
    T x = z.real(), sine = sin(z.imag()), cosine = cos(z.imag());
    if (fabs(x) > 20) // where the square of sinh could overflow
        return {copysign(T(1), x), 4 * sine * cosine * exp(-2 * fabs(x))};
    T s = sinh(x);
    return complex<T>(s * cosh(x), sine * cosine) / (s * s + cosine * cosine);
}

// These three are Kahan's formulas, which keep their accuracy beside the branch points.
template <class T> __device__ complex<T> asin(complex<T> z)
{
    complex<T> a = sqrt(1 - z), b = sqrt(1 + z);
    return {atan2(z.real(), (a * b).real()), asinh((conj(a) * b).imag())};
}

template <class T> __device__ complex<T> acos(complex<T> z)
{
    complex<T> a = sqrt(1 - z), b = sqrt(1 + z);
    return {2 * atan2(a.real(), b.real()), asinh((conj(b) * a).imag())};
}

template <class T> __device__ complex<T> acosh(complex<T> z)
{
    complex<T> a = sqrt(z - 1), b = sqrt(z + 1);
    return {asinh((conj(a) * b).real()), 2 * atan2(a.imag(), b.real())};
}

template <class T> __device__ complex<T> atanh(complex<T> z)
{
    T x = fabs(z.real()), y = z.imag(), distance = hypot(1 - x, y);
    if (distance > T(0x1p60))
        return {(1 / z).real(), copysign(T(M_PI_2), y)};
    T growth = distance < T(0.5) ? log(hypot(1 + x, y)) - log(distance)
                                 : log1p(4 * x / (distance * distance)) / 2;
    return {copysign(growth / 2, z.real()), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

// f(z) = -i g(i z), which swapping the parts achieves for these odd functions.
#define JT_ROTATED(f, g)                                     \
    template <class T> __device__ complex<T> f(complex<T> z) \
    {                                                        \
        complex<T> w = g(complex<T>(z.imag(), z.real()));    \
        return {w.imag(), w.real()};                         \
    }
JT_ROTATED(sin, sinh)
JT_ROTATED(tan, tanh)
JT_ROTATED(asinh, asin)
JT_ROTATED(atan, atanh)
#undef JT_ROTATED

template <class T> __device__ complex<T> cos(complex<T> z)
{
    return cosh(complex<T>(-z.imag(), z.real()));
}

} // namespace complex_numbers
} // namespace jt
