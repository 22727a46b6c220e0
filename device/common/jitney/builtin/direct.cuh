// The products that the matrix unit cannot be trusted with, done term by term in float32. Four
// lanes share a pair, so a warp does eight rows at a time, each with a column of its own.
#pragma once

#include <jitney/builtin/points.cuh>

template <class P> struct direct_products {
    static constexpr int steps = P::terms < 64 ? (P::terms + 15) / 16 : 4;
    using share = point_share<P, steps>;

    static JT_INLINE float sum_of(const share &row, const share &column, int first)
    {
        float parts[2] = {};
        JT_FOR(s, steps) JT_FOR(e, 4)
        {
            float x = row.step[s].of[e], y = column.step[s].of[e];
            if constexpr (P::is_distance)
                x = y = __fsub_rn(x, y);
            if constexpr (P::has_weights)
                x *= frame<P>::shared().weights[first + 16 * s + 4 * matrix_unit::t() + e];
            parts[e % 2] = __fmaf_rn(x, y, parts[e % 2]);
        }
        return matrix_unit::sum_over_t(parts[0] + parts[1]);
    }

    // The whole warp calls it. Each lane names, as bits, the columns from `j` on whose values are
    // to be replaced in its own row.
    template <class Item, int Stride>
    static JT_INLINE void replace(const Item &at, long first_row, long j, unsigned named,
                                  float (*values)[Stride])
    {
        using namespace matrix_unit;
        const unsigned rows = __ballot_sync(all_lanes, named != 0);
#pragma unroll 1
        for (int eight = 0; eight < lanes && rows >> eight; eight += 8) {
            if (!(rows >> eight & 0xff))
                continue;
            const int own = eight + g();
            const unsigned columns = __shfl_sync(all_lanes, named, own);
#pragma unroll 1
            for (int first = 0; first < P::terms; first += 16 * steps) {
                share row, column;
                row.template read<row_side>(at, first_row + (columns ? own : 0), first);
#pragma unroll 1
                for (unsigned left = columns; __any_sync(all_lanes, left); left &= left - 1) {
                    const int k = left ? __ffs(left) - 1 : 0;
                    column.template read<column_side>(at, j + k, first);
                    const float sum = sum_of(row, column, first);
                    if (left && t() == 0)
                        values[own][k] = first ? values[own][k] + sum : sum;
                }
            }
        }
        __syncwarp();
    }
};
