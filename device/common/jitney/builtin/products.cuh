// A formula's inner product or squared distance, for a warp's 32 rows and a tile of 32 columns, on
// the matrix unit. A distance is |x|^2 + |y|^2 - 2 x.y about a centre. That cancels for points that
// are close beside their distance from the centre, and float16 cannot hold a point that is far from
// the usual size. Such values are unsound, and are done again directly.
//
// A pair's value has the same bits whichever of i and j the rows are, and whatever shares its tile:
// a gradient divides exponentials of it by their sum, which another kernel made. So every rounding
// here is spelled out, is symmetric in the two sides, and does not depend on `Depth`.
#pragma once

#include <jitney/builtin/direct.cuh>

enum class accuracy {
    float32, // three products of the operands' leading and trailing parts
    tf32,    // the leading parts alone, which have as many bits as that format
    bounds   // the same, to rule pairs out: see `slack`
};

// The product is done `Depth` components at a time. If that is all of them, the rows stay in
// registers.
template <class P, accuracy Accuracy, int Depth, class Item> struct product_tile {
    static constexpr int size = matrix_unit::lanes, steps = Depth / 16;
    static constexpr bool is_whole = Depth >= P::terms,
                          has_trailing = Accuracy == accuracy::float32;
    static_assert(is_whole || Depth % 64 == 0);

    // As each lane hands them to the unit, 16 bytes at a time.
    struct alignas(16) words {
        matrix_unit::word of[2][2];
    };
    struct alignas(16) block_memory {
        words columns[4][has_trailing ? steps : (steps + 1) / 2][size];
        float column_sizes[size];
        float values[JT_PAIR_THREADS][size + 4]; // the stride keeps lanes in different banks
    };

    using norm_sum = typename frame<P>::norm_sum;
    frame<P> scaled;
    split_four rows[4][steps]; // lane 4g + t has the rows g + 8m
    float row_sizes[4], own_size;
    long first_row, last_row;
    point_share<P, steps> next; // read one stage ahead, to hide the wait for memory

    static JT_INLINE block_memory &shared()
    {
        __shared__ block_memory memory;
        return memory;
    }
    static JT_INLINE int lane() { return threadIdx.x % size; }
    static JT_INLINE int warp() { return threadIdx.x / size; }
    JT_INLINE bool has_rows() const { return first_row <= last_row; }
    JT_INLINE long row_to_read(int row) const
    {
        return first_row + row < last_row ? first_row + row : last_row;
    }

    // For a distance, the point's square. For an inner product, its scaled length, with a little
    // more for what float16's subnormals lose. NaN if float16 may have overflowed.
    JT_INLINE float size_from(norm_sum part_of_norm) const
    {
        const float sum = matrix_unit::sum_over_t(float(part_of_norm)),
                    norm = sum < 0x1.fp31f ? sum : not_a_number<float>();
        return P::is_distance ? __fmul_rn(norm, scaled.unit())
                              : __fadd_rn(pw::sqrt(norm), P::terms * 0x1p-17f);
    }

    JT_INLINE void split_row(const Item &at, int m, int first, split_four (&parts)[steps],
                             norm_sum &norm) const
    {
        point_share<P, steps> row;
        row.template read<row_side>(at, row_to_read(matrix_unit::g() + 8 * m), first);
        scaled.template split<row_side>(row, first, parts, norm);
    }

    JT_INLINE void start(const Item &at, long first_of_block, long last)
    {
        // From the shuffle the compiler learns that a whole warp has rows, or none of it.
        first_row = first_of_block + __shfl_sync(matrix_unit::all_lanes, warp(), 0) * size;
        last_row = last;
        // A loop is quicker to compile. Registers cannot be indexed, so each row enters last.
#pragma unroll 1
        for (int m = 0; m < 4; m++) {
            JT_FOR(k, 3)
            {
                row_sizes[k] = row_sizes[k + 1];
                JT_FOR(s, steps) rows[k][s] = rows[k + 1][s];
            }
            norm_sum norm = 0;
#pragma unroll 1
            for (int first = 0; first < P::terms; first += Depth)
                split_row(at, m, first, rows[3], norm);
            row_sizes[3] = size_from(norm);
            const float other = __shfl_sync(matrix_unit::all_lanes, row_sizes[3], lane() % 8 * 4);
            own_size = !m || lane() / 8 == m ? other : own_size;
        }
    }

    // Warp n stages the unit's n'th group of eight columns. They are chosen so that a lane's sums
    // are those of the columns from 8t to 8t + 7.
    static JT_INLINE int column_staged()
    {
        return matrix_unit::g() / 2 * 8 + 2 * warp() + matrix_unit::g() % 2;
    }

    // A column past the end repeats the last.
    JT_INLINE void read_ahead(const Item &at, long j, long end, int first)
    {
        j += column_staged();
        next.template read<column_side>(at, j < end ? j : end - 1, first);
    }

    template <class Meanwhile> JT_INLINE void stage(int first, norm_sum &norm, Meanwhile meanwhile)
    {
        split_four parts[steps];
        scaled.template split<column_side>(next, first, parts, norm);
        const float own = size_from(norm);
        __syncthreads();
        JT_FOR(w, has_trailing ? steps : (steps + 1) / 2)
        {
            const auto &one = parts[has_trailing ? w : 2 * w].leading;
            const auto &other =
                has_trailing ? parts[w].trailing : parts[min(2 * w + 1, steps - 1)].leading;
            shared().columns[warp()][w][lane()] = {{{one[0], one[1]}, {other[0], other[1]}}};
        }
        if (matrix_unit::t() == 0)
            shared().column_sizes[column_staged()] = own;
        meanwhile();
        __syncthreads();
    }

    // For sixteen rows.
    template <bool Trailing>
    JT_INLINE void multiply(float (&sums)[4], int sixteen, int s,
                            const matrix_unit::word (&column)[2]) const
    {
        const split_four &upper = rows[2 * sixteen][s], &lower = rows[2 * sixteen + 1][s];
        const auto &a = Trailing ? upper.trailing : upper.leading;
        const auto &b = Trailing ? lower.trailing : lower.leading;
        matrix_unit::multiply(sums, {a[0], b[0], a[1], b[1]}, column);
    }

    // The unit rounds toward zero, so for float32 each step's leading products start from nothing.
    JT_INLINE void add_step(float (&sums)[4], float (&small)[4], int sixteen, int s,
                            const words &column) const
    {
        if constexpr (has_trailing) {
            float large[4] = {};
            multiply<!P::rows_are_i>(small, sixteen, s, column.of[P::rows_are_i]);
            multiply<false>(large, sixteen, s, column.of[0]);
            multiply<P::rows_are_i>(small, sixteen, s, column.of[!P::rows_are_i]);
            JT_FOR(e, 4)
            {
                sums[e] = __fadd_rn(sums[e], large[e]);
                if (s % 4 == 3 || s == steps - 1)
                    sums[e] = __fmaf_rn(small[e], 1 / split_four::trailing_scale, sums[e]),
                    small[e] = 0;
            }
        } else {
            multiply<false>(sums, sixteen, s, column.of[s % 2]);
        }
    }

    struct totals {
        float sums[4][2][4];

        JT_INLINE float of(int m, int column) const
        {
            return sums[column / 2][m / 2][m % 2 * 2 + column % 2];
        }
    };

    JT_INLINE void add_products(totals &total) const
    {
        JT_FOR(n, 4)
        {
            float small[2][4] = {};
            JT_FOR(s, steps)
            {
                const words column = shared().columns[n][has_trailing ? s : s / 2][lane()];
                JT_FOR(m, 2) add_step(total.sums[n][m], small[m], m, s, column);
            }
        }
    }

    // An expanded distance is about as good as a sum of differences while it keeps this much of the
    // squares. And a value must be large enough that float16's subnormals do not show in it.
    JT_INLINE bool is_sound(float value, float sizes) const
    {
        constexpr float kept = !has_trailing ? 0.02f : P::terms < 64 ? 0.4f : 0.33f;
        return P::is_distance ? __fmaf_rn(-kept, sizes, value) > 0x1p-16f * scaled.unit()
                              : fabsf(value) > __fmul_rn(sizes, 0x1p-12f * scaled.unit());
    }

    // A lane's values: those of the rows g + 8m, and of the columns from 8t to 8t + 7.
    struct lane_values {
        four of[4][2];
        bool are_sound;
    };

    JT_INLINE void finish(const totals &total, lane_values &values) const
    {
        bool are_sound[4] = {true, true, true, true};
        JT_FOR(half, 2)
        {
            const four column_sizes =
                four_at(shared().column_sizes + 8 * matrix_unit::t() + 4 * half);
            JT_FOR(m, 4) JT_FOR(e, 4)
            {
                const float sum = total.of(m, 4 * half + e),
                            sizes = __fadd_rn(row_sizes[m], column_sizes.of[e]);
                float &value = values.of[m][half].of[e];
                value = P::is_distance ? __fmaf_rn(sum, -2 * scaled.unit(), sizes)
                                       : __fmul_rn(sum, scaled.unit());
                are_sound[m] &= is_sound(value, sizes);
            }
        }
        values.are_sound = are_sound[0] & are_sound[1] & are_sound[2] & are_sound[3];
    }

    // Room for the warp's row `row`, of as many numbers as a tile has columns.
    static JT_INLINE float *room_of(int row)
    {
        return shared().values[warp() * size + row];
    }

    static JT_INLINE four &place_of(int m, int half)
    {
        return reinterpret_cast<four *>(
            room_of(matrix_unit::g() + 8 * m))[2 * matrix_unit::t() + half];
    }

    // Hands each value to the thread that has its row.
    static JT_INLINE void publish(const lane_values &values)
    {
        JT_FOR(m, 4) JT_FOR(half, 2) place_of(m, half) = values.of[m][half];
        __syncwarp();
    }

    static JT_INLINE void take_back(lane_values &values)
    {
        JT_FOR(m, 4) JT_FOR(half, 2) values.of[m][half] = place_of(m, half);
    }

    // For the tile at `j`, whose first components have been read ahead. The whole block calls it,
    // and `meanwhile` runs once, between two of its barriers.
    template <class Meanwhile>
    JT_INLINE void estimate(const Item &at, long j, long end, lane_values &values,
                            Meanwhile meanwhile)
    {
        totals total;
        JT_FOR(n, 4)
        JT_FOR(m, 2)
        JT_FOR(e, 4) total.sums[n][m][e] = has_trailing ? -0.0f : 0; // adding to -0 costs nothing
        norm_sum norm = 0, unused = 0;
#pragma unroll 1
        for (int first = 0; first < P::terms; first += Depth) {
            const bool is_last = first + Depth >= P::terms;
            stage(first, norm, [&] {
                if (is_last)
                    meanwhile();
            });
            if (!is_last)
                read_ahead(at, j, end, first + Depth);
            if constexpr (!is_whole)
                JT_FOR(m, 4) split_row(at, m, first, rows[m], unused);
            add_products(total);
        }
        finish(total, values);
        __syncwarp(); // so that the reads do not begin while the sums still need the registers
        read_ahead(at, j + size, end, 0);
    }

    // The rest is for the thread's own row.
    static JT_INLINE float value(int column)
    {
        return shared().values[threadIdx.x][column];
    }

    JT_INLINE unsigned unsound_columns() const
    {
        unsigned unsound = 0;
#pragma unroll 1
        for (int first = 0; first < size; first += 8) {
            unsigned eight = 0;
            JT_FOR(k, 8)
            {
                const float sizes = __fadd_rn(own_size, shared().column_sizes[first + k]);
                eight |= unsigned(!is_sound(value(first + k), sizes)) << k;
            }
            unsound |= eight << first;
        }
        return unsound;
    }

    // How far a value may be from the truth, with `accuracy::bounds`. Each operand loses up to
    // 2^-11 of itself, and each term's sums a little more.
    JT_INLINE float slack(int column) const
    {
        constexpr float lost = 0x1.2p-10f + P::terms * 0x1p-21f;
        const float other = shared().column_sizes[column];
        return P::is_distance
                   ? lost * other + (lost * own_size + P::terms * 0x1p-32f * scaled.unit())
                   : lost * scaled.unit() * own_size * other;
    }

    // Those for which `slack` does not hold. The whole warp calls it.
    JT_INLINE unsigned unbounded_columns() const
    {
        return __ballot_sync(matrix_unit::all_lanes, is_nan(shared().column_sizes[lane()])) |
               (is_nan(own_size) ? ~0u : 0);
    }

    // Replaces the values in those of the named columns that exist, and gives them. The whole warp
    // calls it.
    JT_INLINE unsigned correct(const Item &at, long j, int count, unsigned named) const
    {
        named &= first_row + lane() <= last_row ? ~0u >> (size - count) : 0;
        __syncwarp();
        direct_products<P>::replace(at, first_row, j, named, shared().values + warp() * size);
        return named;
    }
};
