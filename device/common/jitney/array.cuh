// jt::array<T, N>: a view of an N-dimensional array with any strides.
#pragma once

#include <jitney/guard.cuh>

namespace jt
{

template <class T, int N> struct array {
    static_assert(N >= 1 && N <= 32, "jt::array has 1 to 32 axes; take a single value as T*");

    T *data;
    long shape[N];
    long strides[N]; // in elements
    JT_GUARD_MEMBER;

    template <class... Index> __device__ T &operator()(Index... indices) const
    {
        static_assert(sizeof...(Index) == N, "jt::array takes one index for each axis");
        static_assert(((Index(1) / Index(2) == 0) && ...), "jt::array's indices are integers");
        const long at[] = {long(indices)...};
        long offset = 0;
        for (int axis = 0; axis < N; axis++) {
            JT_GUARDED(if (!guard_.allows(axis, at[axis], shape[axis])) return *(T *)guard_.sink();)
            offset += at[axis] * strides[axis];
        }
        return data[offset];
    }

    // An element of a one-dimensional array; otherwise the array without its first axis.
    template <class Index> __device__ decltype(auto) operator[](Index index) const
    {
        static_assert(Index(1) / Index(2) == 0, "jt::array's indices are integers");
        if constexpr (N == 1) {
            return (*this)(index);
        } else {
            array<T, N - 1> rest = last_axes<T, N - 1>(data + long(index) * strides[0]);
            JT_GUARDED(rest.guard_.drop_axis();
                       if (!guard_.allows(0, long(index), shape[0])) rest.shape[0] = 0;)
            return rest;
        }
    }

    __device__ long size() const
    {
        long count = 1;
        for (int axis = 0; axis < N; axis++)
            count *= shape[axis];
        return count;
    }

    template <class U, class = decltype(static_cast<U (*)[1]>((T(*)[1]) nullptr))>
    __device__ operator array<U, N>() const
    {
        return last_axes<U, N>(data);
    }

  private:
    template <class U, int Rank> __device__ array<U, Rank> last_axes(U *first) const
    {
        array<U, Rank> view;
        view.data = first;
        for (int axis = 0; axis < Rank; axis++) {
            view.shape[axis] = shape[N - Rank + axis];
            view.strides[axis] = strides[N - Rank + axis];
        }
        JT_GUARDED(view.guard_ = guard_;)
        return view;
    }
};

} // namespace jt
