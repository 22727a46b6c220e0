// Atomics, fences, and loads and stores with cache hints.
#pragma once

#include <jitney/cpu/overload.cuh>
#include <jitney/cpu/waiting.cuh>

namespace jt::detail
{

// Stronger than CUDA's relaxed order, so that a lock that happens to work there works here.
constexpr int atomic_order = __ATOMIC_ACQ_REL;

// Replaces *address with update(*address), and returns what it held. Compares bits, not values.
template <class T, class Update> inline T atomic_update(T *address, Update update)
{
    T old, wanted;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do
        wanted = update(old);
    while (
        !__atomic_compare_exchange(address, &old, &wanted, true, atomic_order, __ATOMIC_RELAXED));
    return old;
}

// In these three, an operation that changes nothing is probably one turn of a polling loop.
template <class T> inline T atomic_add(T *address, T value)
{
    if (__builtin_constant_p(value) && value == 0)
        let_others_run();
    return __atomic_fetch_add(address, value, atomic_order);
}

template <class T> inline T atomic_exchange(T *address, T value)
{
    T old;
    __atomic_exchange(address, &value, &old, atomic_order);
    if (old == value)
        let_others_run();
    return old;
}

template <class T> inline T atomic_swap_if(T *address, T expected, T value)
{
    if (!__atomic_compare_exchange(address, &expected, &value, false, atomic_order,
                                   __ATOMIC_ACQUIRE) ||
        expected == value)
        let_others_run();
    return expected;
}

template <class T> struct not_deduced {
    using type = T;
};

} // namespace jt::detail

// For headers that come after the source's macros.
template <class T, class Update> inline T __jt_atomic_update(T *address, Update update)
{
    return jt::detail::atomic_update(address, update);
}

#define JT_SCOPES(name, T, parameters, result) \
    JT_YIELDING T name parameters              \
    {                                          \
        return result;                         \
    }                                          \
    JT_YIELDING T name##_block parameters      \
    {                                          \
        return result;                         \
    }                                          \
    JT_YIELDING T name##_system parameters     \
    {                                          \
        return result;                         \
    }
#define JT_ATOMIC(name, T, result) JT_SCOPES(name, T, (T * address, T value), result)
#define JT_FETCH(name, T, builtin) \
    JT_ATOMIC(name, T, builtin(address, value, jt::detail::atomic_order))
#define JT_UPDATE(name, T, wanted) \
    JT_ATOMIC(name, T, jt::detail::atomic_update(address, [value](T old) -> T { return wanted; }))
#define JT_EXCHANGE(T) JT_ATOMIC(atomicExch, T, jt::detail::atomic_exchange(address, value))
#define JT_SWAP_IF(T)                                           \
    JT_SCOPES(atomicCAS, T, (T * address, T expected, T value), \
              jt::detail::atomic_swap_if(address, expected, value))
#define JT_ORDER_AND_BITS(T)                           \
    JT_UPDATE(atomicMin, T, value < old ? value : old) \
    JT_UPDATE(atomicMax, T, value > old ? value : old) \
    JT_FETCH(atomicAnd, T, __atomic_fetch_and)         \
    JT_FETCH(atomicOr, T, __atomic_fetch_or)           \
    JT_FETCH(atomicXor, T, __atomic_fetch_xor)
#define JT_INTEGER(T)                                               \
    JT_ATOMIC(atomicAdd, T, jt::detail::atomic_add(address, value)) \
    JT_EXCHANGE(T)                                                  \
    JT_SWAP_IF(T)                                                   \
    JT_ORDER_AND_BITS(T)

JT_INTEGER(int)
JT_INTEGER(unsigned)
JT_INTEGER(unsigned long long)
JT_ORDER_AND_BITS(long long)
// uint64_t and int64_t are these here, and the two above under NVRTC.
JT_INTEGER(unsigned long)
JT_ORDER_AND_BITS(long)
JT_SWAP_IF(unsigned short)
JT_FETCH(atomicSub, int, __atomic_fetch_sub)
JT_FETCH(atomicSub, unsigned, __atomic_fetch_sub)
JT_UPDATE(atomicInc, unsigned, old >= value ? 0 : old + 1)
JT_UPDATE(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
JT_UPDATE(atomicAdd, float, old + value)
JT_UPDATE(atomicAdd, double, old + value)
JT_EXCHANGE(float)

#undef JT_INTEGER
#undef JT_ORDER_AND_BITS
#undef JT_SWAP_IF
#undef JT_EXCHANGE
#undef JT_UPDATE
#undef JT_FETCH
#undef JT_ATOMIC
#undef JT_SCOPES

// Fences often stand in polling loops. One worker runs all of a block's threads, so the first of
// these need only restrain the compiler.
inline void __threadfence_block()
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    jt::detail::let_others_run();
}
inline void __threadfence()
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    jt::detail::let_others_run();
}
inline void __threadfence_system()
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    jt::detail::let_others_run();
}

template <class T> inline T __ldg(const T *address)
{
    return *address;
}
template <class T> inline T __ldca(const T *address)
{
    return *address;
}
template <class T> inline T __ldcs(const T *address)
{
    return *address;
}
template <class T> inline T __ldlu(const T *address)
{
    return *address;
}

// These two skip a GPU's first cache to see other blocks' writes, so they really load each time.
template <class T> inline T __ldcg(const T *address)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return *address;
}
template <class T> inline T __ldcv(const T *address)
{
    return __ldcg(address);
}

#define JT_STORE(name)                                                            \
    template <class T>                                                            \
    inline void name(T *address, typename jt::detail::not_deduced<T>::type value) \
    {                                                                             \
        *address = value;                                                         \
    }
JT_STORE(__stwb)
JT_STORE(__stcg)
JT_STORE(__stcs)
JT_STORE(__stwt)
#undef JT_STORE
