// jt::complex<T>, which also stands in for the complex types of CuPy, PyCUDA and the C++ library.
#pragma once

namespace jt
{

namespace detail
{

// The type of a result whose operands' parts are T and U, where U is a plain number.
template <bool IsClass> struct number {
};
template <> struct number<false> {
    using type = int;
};
template <class T, class U, typename number<__is_class(U)>::type = 0>
__device__ auto product(T *, U *) -> decltype(T() * U());
template <class T, class U> using wider_t = decltype(detail::product((T *)nullptr, (U *)nullptr));

} // namespace detail

// A namespace of its own lets those libraries' namespaces take in all of it at once.
inline namespace complex_numbers
{

template <class T> class alignas(2 * sizeof(T)) complex
{
    T re_, im_;

  public:
    using value_type = T;

    __device__ constexpr complex(T re = T(), T im = T()) : re_(re), im_(im) {}
    template <class U>
    __device__ constexpr complex(const complex<U> &z) : re_(T(z.real())), im_(T(z.imag()))
    {
    }

    __device__ constexpr T real() const { return re_; }
    __device__ constexpr T imag() const { return im_; }
    __device__ constexpr void real(T re) { re_ = re; }
    __device__ constexpr void imag(T im) { im_ = im; }

    template <class U> __device__ constexpr complex &operator+=(const U &w)
    {
        return *this = *this + w;
    }
    template <class U> __device__ constexpr complex &operator-=(const U &w)
    {
        return *this = *this - w;
    }
    template <class U> __device__ constexpr complex &operator*=(const U &w)
    {
        return *this = *this * w;
    }
    template <class U> __device__ constexpr complex &operator/=(const U &w)
    {
        return *this = *this / w;
    }
    __device__ constexpr complex operator+() const { return *this; }
    __device__ constexpr complex operator-() const { return {-re_, -im_}; }
};

#define JT_MIXED template <class T, class U, class R = detail::wider_t<T, U>> __device__ constexpr

JT_MIXED complex<R> operator+(complex<T> z, complex<U> w)
{
    return {z.real() + w.real(), z.imag() + w.imag()};
}
JT_MIXED complex<R> operator+(complex<T> z, U s)
{
    return {z.real() + s, z.imag()};
}
JT_MIXED complex<R> operator+(U s, complex<T> z)
{
    return z + s;
}
JT_MIXED complex<R> operator-(complex<T> z, complex<U> w)
{
    return z + -w;
}
JT_MIXED complex<R> operator-(complex<T> z, U s)
{
    return {z.real() - s, z.imag()};
}
JT_MIXED complex<R> operator-(U s, complex<T> z)
{
    return -z + s;
}
JT_MIXED complex<R> operator*(complex<T> z, U s)
{
    return {z.real() * s, z.imag() * s};
}
JT_MIXED complex<R> operator*(U s, complex<T> z)
{
    return z * s;
}
JT_MIXED complex<R> operator*(complex<T> z, complex<U> w)
{
    return {z.real() * w.real() - z.imag() * w.imag(), z.real() * w.imag() + z.imag() * w.real()};
}

JT_MIXED complex<R> operator/(complex<T> z, U s)
{
    return {z.real() / s, z.imag() / s};
}
// Smith's method, which forms no square that could overflow.
JT_MIXED complex<R> operator/(complex<T> z, complex<U> w)
{
    R a = z.real(), b = z.imag(), c = w.real(), d = w.imag();
    if (d == 0)
        return {a / c, b / c};
    if ((c < 0 ? -c : c) >= (d < 0 ? -d : d))
        return complex<R>(a + b * (d / c), b - a * (d / c)) / (c + d * (d / c));
    return complex<R>(a * (c / d) + b, b * (c / d) - a) / (c * (c / d) + d);
}
JT_MIXED complex<R> operator/(U s, complex<T> z)
{
    return complex<R>(R(s)) / z;
}

JT_MIXED bool operator==(complex<T> z, complex<U> w)
{
    return z.real() == w.real() && z.imag() == w.imag();
}
JT_MIXED bool operator==(complex<T> z, U s)
{
    return z.real() == s && z.imag() == 0;
}
JT_MIXED bool operator==(U s, complex<T> z)
{
    return z == s;
}
JT_MIXED bool operator!=(complex<T> z, complex<U> w)
{
    return !(z == w);
}
JT_MIXED bool operator!=(complex<T> z, U s)
{
    return !(z == s);
}
JT_MIXED bool operator!=(U s, complex<T> z)
{
    return !(z == s);
}

#undef JT_MIXED

} // namespace complex_numbers
} // namespace jt

#include <jitney/complex_math.cuh>
