// jt::complex<T>, which also stands in for the complex types of CuPy, PyCUDA and the C++ library.
#pragma once

// A namespace of its own lets those libraries' namespaces take in all of it at once.
namespace jt
{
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
};

} // namespace complex_numbers
} // namespace jt
