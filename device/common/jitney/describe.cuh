// Has the compiler describe a kernel's parameters, or a variable, as a list of integers. The host
// reads them from the mangled name of a __jt_probe instance; jitney/layout.h has the fields.
#pragma once

#include <jitney/ragged.cuh>

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace jt::detail
{

using word = unsigned long long;
template <word...> struct words {
};

// An enumerator, since a static member would be emitted into the code object.
template <word Value> struct constant {
    enum : word {
        value = Value
    };
};
template <class...> using if_valid = void;

template <class T> constexpr word storage_word()
{
    word align_log2 = 0;
    while (word(1) << align_log2 < alignof(T))
        align_log2++;
    return word(sizeof(T)) << JT_WORD_SIZE | align_log2 << JT_WORD_ALIGN_LOG2;
}

template <class T, jt_kind Kind, word Lanes = 1>
using element_of =
    constant<storage_word<T>() | word(Kind) << JT_WORD_KIND | Lanes << JT_WORD_LANES>;

template <class Part> struct complex_size : constant<0> {
};
template <> struct complex_size<float> : constant<8> {
};
template <> struct complex_size<double> : constant<16> {
};

// Any library's complex type is known by its members.
template <class T, class = void> struct record : element_of<T, JT_KIND_STRUCT> {
};
template <class T>
struct record<T, if_valid<typename T::value_type, decltype(((T *)0)->real() + ((T *)0)->imag())>>
    : element_of<T, sizeof(T) == complex_size<typename T::value_type>::value ? JT_KIND_COMPLEX
                                                                             : JT_KIND_STRUCT> {
};

template <class T> struct element;
template <class T, bool Enum = __is_enum(T), bool Record = __is_class(T) || __is_union(T)>
struct complete : element_of<T, JT_KIND_OTHER> {
};
template <class T> struct complete<T, true, false> : element<__underlying_type(T)> {
};
template <class T> struct complete<T, false, true> : record<T> {
};

template <class T, class = void>
struct maybe_complete : constant<word(JT_KIND_STRUCT) << JT_WORD_KIND | word(1) << JT_WORD_LANES> {
};
template <class T> struct maybe_complete<T, if_valid<decltype(sizeof(T))>> : complete<T> {
};

template <class T> struct element : maybe_complete<T> {
};
template <class T>
struct element<const T> : constant<element<T>::value | word(1) << JT_WORD_CONST> {
};
template <class T> struct element<volatile T> : element<T> {
};
template <class T> struct element<const volatile T> : element<const T> {
};
template <class T> struct element<T *> : element_of<void *, JT_KIND_ADDRESS> {
};
template <class T> struct element<T *__restrict__> : element<T *> {
};
template <>
struct element<void> : constant<word(JT_KIND_VOID) << JT_WORD_KIND | word(1) << JT_WORD_LANES> {
};

#define JT_ELEMENT(type, ...)                                    \
    template <> struct element<type> : element_of<__VA_ARGS__> { \
    }
#define JT_VECTORS(type, name, kind)       \
    JT_ELEMENT(type, type, kind);          \
    JT_ELEMENT(name##1, name##1, kind, 1); \
    JT_ELEMENT(name##2, name##2, kind, 2); \
    JT_ELEMENT(name##3, name##3, kind, 3)

JT_ELEMENT(bool, bool, JT_KIND_BOOL);
JT_ELEMENT(char, char, char(-1) < 0 ? JT_KIND_INT : JT_KIND_UINT);
JT_ELEMENT(char16_t, char16_t, JT_KIND_UINT);
JT_ELEMENT(char32_t, char32_t, JT_KIND_UINT);
JT_VECTORS(signed char, char, JT_KIND_INT);
JT_VECTORS(unsigned char, uchar, JT_KIND_UINT);
JT_VECTORS(short, short, JT_KIND_INT);
JT_VECTORS(unsigned short, ushort, JT_KIND_UINT);
JT_VECTORS(int, int, JT_KIND_INT);
JT_VECTORS(unsigned, uint, JT_KIND_UINT);
JT_VECTORS(long, long, JT_KIND_INT);
JT_VECTORS(unsigned long, ulong, JT_KIND_UINT);
JT_VECTORS(long long, longlong, JT_KIND_INT);
JT_VECTORS(unsigned long long, ulonglong, JT_KIND_UINT);
JT_VECTORS(float, float, JT_KIND_FLOAT);
JT_VECTORS(double, double, JT_KIND_FLOAT);
JT_ELEMENT(char4, char4, JT_KIND_INT, 4);
JT_ELEMENT(uchar4, uchar4, JT_KIND_UINT, 4);
JT_ELEMENT(short4, short4, JT_KIND_INT, 4);
JT_ELEMENT(ushort4, ushort4, JT_KIND_UINT, 4);
JT_ELEMENT(int4, int4, JT_KIND_INT, 4);
JT_ELEMENT(uint4, uint4, JT_KIND_UINT, 4);
JT_ELEMENT(float4, float4, JT_KIND_FLOAT, 4);
JT_ELEMENT(dim3, dim3, JT_KIND_UINT, 3);

// CUDA 13 deprecates the 32-byte vectors' plain names, and adds names that give the alignment.
#define JT_WIDE_VECTORS(suffix)                                                        \
    JT_ELEMENT(struct long4##suffix, struct long4##suffix, JT_KIND_INT, 4);            \
    JT_ELEMENT(struct ulong4##suffix, struct ulong4##suffix, JT_KIND_UINT, 4);         \
    JT_ELEMENT(struct longlong4##suffix, struct longlong4##suffix, JT_KIND_INT, 4);    \
    JT_ELEMENT(struct ulonglong4##suffix, struct ulonglong4##suffix, JT_KIND_UINT, 4); \
    JT_ELEMENT(struct double4##suffix, struct double4##suffix, JT_KIND_FLOAT, 4)
#if __CUDACC_VER_MAJOR__ >= 13
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
JT_WIDE_VECTORS();
#pragma nv_diagnostic pop
JT_WIDE_VECTORS(_16a);
JT_WIDE_VECTORS(_32a);
#else
JT_WIDE_VECTORS();
#endif

// These four are incomplete unless the source includes their header.
JT_ELEMENT(__half, short, JT_KIND_FLOAT);
JT_ELEMENT(__half2, int, JT_KIND_FLOAT, 2);
JT_ELEMENT(__nv_bfloat16, short, JT_KIND_BFLOAT);
JT_ELEMENT(__nv_bfloat162, int, JT_KIND_BFLOAT, 2);

#undef JT_WIDE_VECTORS
#undef JT_VECTORS
#undef JT_ELEMENT

template <class T, jt_form Form, word Rank = 0>
using parameter_of =
    constant<element<T>::value | word(Form) << JT_WORD_FORM | Rank << JT_WORD_RANK>;

template <class T> struct parameter : parameter_of<T, JT_FORM_VALUE> {
};
template <class T> struct parameter<T *> : parameter_of<T, JT_FORM_POINTER> {
};
template <class T> struct parameter<T *__restrict__> : parameter<T *> {
};
template <class T, decltype(sizeof 0) N> struct parameter<T (*)[N]> : parameter<T *> {
};
template <class R, class... A> struct parameter<R (*)(A...)> : constant<JT_FORM_OTHER> {
};
template <class T> struct parameter<T &> : constant<JT_FORM_OTHER> {
};
template <class T> struct parameter<T &&> : constant<JT_FORM_OTHER> {
};
template <class T, int N> struct parameter<array<T, N>> : parameter_of<T, JT_FORM_ARRAY, N> {
};
template <class T, int N> struct parameter<ragged<T, N>> : parameter_of<T, JT_FORM_RAGGED, N> {
};

// The element's word, then one word for each extent.
template <class T, word... Extents> struct variable {
    using type = words<element<T>::value, Extents...>;
};
template <class T, decltype(sizeof 0) N, word... Extents>
struct variable<T[N], Extents...> : variable<T, Extents..., N> {
};

} // namespace jt::detail

// These have reserved names because they are used after the source and its macros.
template <int Index, class Words> __device__ char __jt_probe;
template <class... A>
jt::detail::words<jt::detail::parameter<A>::value...> __jt_describe_kernel(void (*)(A...));
template <class T> typename jt::detail::variable<T>::type __jt_describe_variable(T *);
