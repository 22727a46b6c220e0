// The points of a long inner product or squared distance, made fit for the matrix unit: moved to a
// centre, scaled into the range of float16, and split into a leading and a trailing part.
// Four lanes share a point. Of every 16 components, lane t has those from 4t to 4t + 3.
//
// P is the generator's `operands`.
#pragma once

#include <jitney/builtin/matrix_unit.cuh>

enum side {
    row_side,
    column_side
};

struct alignas(16) four {
    float of[4];
};

JT_INLINE four four_at(const float *place)
{
    return *reinterpret_cast<const four *>(place);
}

// The arguments, for components from `base` on. The compiler then sees constant offsets from one
// address, so that neighbours can share a load.
template <class Item> struct item_from {
    const Item &at;
    int base;

    template <int K> JT_INLINE real load(long row, int component) const
    {
        return at.template load<K>(row, component - base, base);
    }
};

template <class P, side Side, class Item>
JT_INLINE float operand_of(const Item &at, long point, int k)
{
    if constexpr (Side == row_side)
        return P::row_operand(at, point, k);
    else
        return P::column_operand(at, point, k);
}

// The lane's share of 16 * Steps components. Those past the end are 0.
template <class P, int Steps> struct point_share {
    four step[Steps];

    template <side Side, class Item> JT_INLINE void read(const Item &at, long point, int first)
    {
        const item_from<Item> own = {at, first + 4 * matrix_unit::t()};
        JT_FOR(s, Steps)
        {
            const int k = own.base + 16 * s;
            step[s] = {};
            if (P::terms % (16 * Steps) == 0 || k < P::terms)
                JT_FOR(e, 4)
                {
                    if (P::terms % 4 == 0 || k + e < P::terms)
                        step[s].of[e] = operand_of<P, Side>(own, point, k + e);
                }
        }
    }
};

// Four components, each of which is leading + trailing / 2^11 to 22 bits.
struct alignas(16) split_four {
    static constexpr float trailing_scale = 0x1p11f;
    matrix_unit::word leading[2], trailing[2];

    static JT_INLINE split_four of(const four &x)
    {
        split_four parts;
        JT_FOR(w, 2)
        {
            parts.leading[w] = matrix_unit::rounded(x.of[2 * w], x.of[2 * w + 1]);
            const auto rest = [&](int h) {
                return (x.of[2 * w + h] - matrix_unit::number_in(parts.leading[w], h)) *
                       trailing_scale;
            };
            parts.trailing[w] = matrix_unit::rounded(rest(0), rest(1));
        }
        return parts;
    }
};

// The centre and the scales, from a few rows and as many columns, evenly spread. A scale is the
// power of two that takes their farthest component to about 2^6. They need not suit every point.
template <class P> struct frame {
    static constexpr int samples = 16, length = (P::terms + 127) / 128 * 128;
    static constexpr int warps = JT_PAIR_THREADS / matrix_unit::lanes;
    float scales[2]; // of each side; the same for a distance

    struct alignas(16) block_memory {
        float centre[P::is_centred ? length : 4];
        float weights[P::has_weights ? length : 4], roots[P::has_weights ? length : 4];
        unsigned reaches[2][warps];
    };
    static JT_INLINE block_memory &shared()
    {
        __shared__ block_memory memory;
        return memory;
    }

    struct spread {
        float sum = 0, least = FLT_MAX, greatest = -FLT_MAX;
        float low = FLT_MAX, high = -FLT_MAX; // the next ones, which one outlier does not move

        JT_INLINE void take(float x)
        {
            x = x - x == 0 ? x : 0;
            low = fminf(low, fmaxf(least, x)), high = fmaxf(high, fminf(greatest, x));
            sum = __fadd_rn(sum, x), least = fminf(least, x), greatest = fmaxf(greatest, x);
        }

        JT_INLINE float inner_sum() const { return sum - greatest - least; }
    };

    // The mean, rounded to about a 32nd of the width so that small integers keep exact distances.
    static JT_INLINE float centre_of(const spread (&of)[2])
    {
        const float low = fminf(of[0].low, of[1].low), high = fmaxf(of[0].high, of[1].high);
        const float mean = (of[0].inner_sum() + of[1].inner_sum()) * (0.5f / (samples - 2));
        const float shift = __uint_as_float(__float_as_uint(high - low) & 0x7f800000u) * 0x1.8p18f;
        const float rounded = __fsub_rn(__fadd_rn(fminf(fmaxf(mean, low), high), shift), shift);
        return rounded - rounded == 0 ? rounded : 0;
    }

    // The limits keep the square of a scale, and of its inverse, far from the ends of float32.
    static JT_INLINE float scale_for(unsigned reach)
    {
        const int wanted = reach ? 6 + 127 - int(reach >> 23) : 0;
        return __uint_as_float(unsigned(127 + max(-45, min(wanted, 45))) << 23);
    }

    template <class Item> JT_INLINE void find(const Item &at, long rows, long columns)
    {
        float reach[2] = {};
#pragma unroll 1
        for (int k = threadIdx.x; k < length; k += JT_PAIR_THREADS) {
            spread of[2];
            JT_LONG_LOOP for (int s = 0; k < P::terms && columns && s < samples; s++)
            {
                of[row_side].take(P::row_operand(at, rows * s / samples, k));
                of[column_side].take(P::column_operand(at, columns * s / samples, k));
            }
            float centre = 0, root = 1;
            if constexpr (P::is_centred)
                shared().centre[k] = centre = centre_of(of);
            if constexpr (P::has_weights) {
                shared().weights[k] = k < P::terms ? P::weight(at, k) : 0;
                shared().roots[k] = root = __fsqrt_rn(shared().weights[k]);
            }
            JT_FOR(s, 2)
            reach[s] = fmaxf(reach[s], root * fmaxf(of[s].greatest - centre, centre - of[s].least));
        }
        JT_FOR(s, 2)
        {
            const float own = P::is_distance ? fmaxf(reach[0], reach[1]) : reach[s];
            const unsigned most =
                __reduce_max_sync(matrix_unit::all_lanes, __float_as_uint(fabsf(own)));
            if (threadIdx.x % matrix_unit::lanes == 0)
                shared().reaches[s][threadIdx.x / matrix_unit::lanes] = most;
        }
        __syncthreads();
        JT_FOR(s, 2)
        {
            unsigned most = 0;
            JT_FOR(w, warps) most = max(most, shared().reaches[P::is_distance ? 0 : s][w]);
            scales[s] = scale_for(most);
        }
    }

    // Centres, weighs and scales the lane's four of the 16 components from `first` on.
    template <side Side> JT_INLINE four place(four x, int first) const
    {
        const int k = first + 4 * matrix_unit::t();
        JT_FOR(e, 4)
        {
            if constexpr (P::is_centred)
                x.of[e] = __fsub_rn(x.of[e], four_at(shared().centre + k).of[e]);
            if constexpr (P::has_weights)
                x.of[e] = __fmul_rn(x.of[e], four_at(shared().roots + k).of[e]);
            x.of[e] = __fmul_rn(x.of[e], scales[Side]);
        }
        return x;
    }

    // A point's error in this is the same for all of its pairs, so it is added up with care.
    using norm_sum = either<(P::terms > 64), double, float>;

    // Adds the squares to `norm`, those of 64 components at a time.
    template <side Side, int Steps>
    JT_INLINE void split(const point_share<P, Steps> &point, int first, split_four (&parts)[Steps],
                         norm_sum &norm) const
    {
        float squares[4];
        JT_FOR(s, Steps)
        {
            const four x = place<Side>(point.step[s], first + 16 * s);
            parts[s] = split_four::of(x);
            JT_FOR(e, 4) squares[e] = __fmaf_rn(x.of[e], x.of[e], s % 4 ? squares[e] : 0);
            if (s % 4 == 3 || s == Steps - 1)
                norm += (squares[0] + squares[1]) + (squares[2] + squares[3]);
        }
    }

    // What takes a product of scaled points back.
    JT_INLINE float unit() const
    {
        return __uint_as_float((254u << 23) - __float_as_uint(scales[0] * scales[1]));
    }
};
