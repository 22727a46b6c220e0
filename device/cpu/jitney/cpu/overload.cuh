// Tools for declaring CUDA's global functions beside those of the C and C++ libraries.
#pragma once

// A function that gives way to an ordinary one with the same parameters, since it is a template.
// <cmath> and `using namespace std` then clash with nothing, and nor does a source's own
// atomicAdd(double *, double). It also costs no compile time until it is called.
#define JT_YIELDING template <int = 0> inline

namespace jt::detail
{

template <class To, class From> inline To same_bits(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy((void *)&to, &from, sizeof to);
    return to;
}

} // namespace jt::detail
