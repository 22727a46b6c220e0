// What `Rows` rows keep while they go through their pairs. The rows are each array's last axis, and
// each loop's innermost, which a GPU unrolls and a CPU vectorises. A fold has:
//
//   start()                        the identity
//   take(results, j)               results[u][k][r] is result k of row r and column j + u
//   end_tile()                     after each tile of columns
//   ignores(k, r, next)            for minima and maxima: whether that result would change nothing
//   row(r)                         one row's state, as a fold of one
//   merge(later), write(out, row)  for a fold of one
#pragma once

#include <jitney/builtin/elementary.cuh>
#include <jitney/pairwise_abi.h>

#ifdef JT_CPU
// Unrolled loops would not be vectorised, and would take three times as long to compile.
#define JT_UNROLLED _Pragma("GCC unroll 1")
#define JT_LONG_LOOP JT_UNROLLED
#else
#define JT_UNROLLED _Pragma("unroll")
#define JT_LONG_LOOP _Pragma("unroll 4")
#endif

#define JT_FOR(k, count) JT_UNROLLED for (int k = 0; k < (count); k++)
#define JT_FOR_ROWS(r) JT_FOR(r, Rows)

// Where one tile of components goes. It overlaps the one before it in its first `repeated`.
struct destination {
    const jt_pairwise_job &job;
    int first, repeated;

    template <class T> JT_INLINE void put(long row, int width, int k, T result) const
    {
        if (job.values && k >= repeated)
            static_cast<value *>(job.values)[row * width + first + k] = pack<value>(result);
    }

    JT_INLINE void put_index(long row, int width, int k, long index) const
    {
        if (job.indices && k >= repeated)
            job.indices[row * width + first + k] = index;
    }
};

enum class scheme {
    block,
    direct,
    kahan
};

template <class F, int Rows, scheme Scheme> struct sum_fold {
    total sum[F::components][Rows];
    total rest[F::components][Rows]; // the tile's subtotal, or what Kahan's sum has lost

    JT_INLINE void start() { JT_FOR(k, F::components) JT_FOR_ROWS(r) sum[k][r] = rest[k][r] = 0; }

    JT_INLINE void add(int k, int r, total term)
    {
        if constexpr (Scheme == scheme::kahan) {
            term += rest[k][r];
            const total next = sum[k][r] + term, lost = term - (next - sum[k][r]);
            rest[k][r] = next - next == 0 ? lost : 0;
            sum[k][r] = next;
        } else {
            (Scheme == scheme::block ? rest : sum)[k][r] += term;
        }
    }

    template <int Round>
    JT_INLINE void take(const real (&results)[Round][F::results][Rows], column_index)
    {
        JT_FOR(u, Round) JT_FOR(k, F::components) JT_FOR_ROWS(r) add(k, r, results[u][k][r]);
    }

    JT_INLINE void end_tile()
    {
        if constexpr (Scheme == scheme::block)
            JT_FOR(k, F::components) JT_FOR_ROWS(r) sum[k][r] += rest[k][r], rest[k][r] = 0;
    }

    JT_INLINE auto row(int r) const
    {
        sum_fold<F, 1, Scheme> one;
        JT_FOR(k, F::components) one.sum[k][0] = sum[k][r], one.rest[k][0] = rest[k][r];
        return one;
    }

    // There may be thousands of shares, so their sums are always compensated.
    JT_INLINE void merge(const sum_fold &later)
    {
        JT_FOR(k, F::components)
        {
            const total term = later.sum[k][0], next = sum[k][0] + term, back = next - sum[k][0];
            const total lost = (sum[k][0] - (next - back)) + (term - back);
            rest[k][0] += later.rest[k][0] + (next - next == 0 ? lost : 0);
            sum[k][0] = next;
        }
    }

    JT_INLINE void write(const destination &out, long row) const
    {
        JT_FOR(k, F::components) out.put(row, F::dim, k, sum[k][0] + rest[k][0]);
    }
};

template <class F, int Rows, bool Greatest, bool WithIndex> struct extreme_fold {
    real best[F::components][Rows];
    column_index index[F::components][Rows];

    JT_INLINE void start()
    {
        JT_FOR(k, F::components)
        JT_FOR_ROWS(r) best[k][r] = extreme<real>(Greatest), index[k][r] = 0;
    }

    JT_INLINE bool ignores(int k, int r, real next) const
    {
        return Greatest ? next <= best[k][r] : next >= best[k][r];
    }

    JT_INLINE void offer(int k, int r, real next, column_index j)
    {
        const bool wins = Greatest ? next > best[k][r] : next < best[k][r];
        best[k][r] = wins ? next : best[k][r];
        if constexpr (WithIndex)
            index[k][r] = wins ? j : index[k][r];
    }

    template <int Round>
    JT_INLINE void take(const real (&results)[Round][F::results][Rows], column_index j)
    {
        JT_FOR(u, Round)
        JT_FOR(k, F::components) JT_FOR_ROWS(r) offer(k, r, results[u][k][r], j + u);
    }

    JT_INLINE void end_tile() {}

    JT_INLINE auto row(int r) const
    {
        extreme_fold<F, 1, Greatest, WithIndex> one;
        JT_FOR(k, F::components) one.best[k][0] = best[k][r], one.index[k][0] = index[k][r];
        return one;
    }

    JT_INLINE void merge(const extreme_fold &later)
    {
        JT_FOR(k, F::components) offer(k, 0, later.best[k][0], later.index[k][0]);
    }

    JT_INLINE void write(const destination &out, long row) const
    {
        JT_FOR(k, F::components)
        out.put(row, F::dim, k, best[k][0]), out.put_index(row, F::dim, k, index[k][0]);
    }
};

template <class F, int Rows, int K> struct k_min_fold {
    static constexpr bool in_registers = !serial && K <= 32;
    static constexpr int unrolled = in_registers ? K : 1;
    real best[F::components][K][Rows]; // ascending
    column_index index[F::components][K][Rows];

    template <class Each> static JT_INLINE void each_place(Each each)
    {
        JT_FOR(k, F::components)
        {
#pragma unroll unrolled
            for (int place = 0; place < K; place++)
                each(k, place);
        }
    }

    JT_INLINE void start()
    {
        each_place([&](int k, int place) {
            JT_FOR_ROWS(r) best[k][place][r] = extreme<real>(false), index[k][place][r] = 0;
        });
    }

    JT_INLINE bool ignores(int k, int r, real next) const
    {
        return next >= best[k][K - 1][r];
    }

    // Registers cannot be indexed, so there every place is visited.
    JT_INLINE void offer(int k, int r, real next, column_index j)
    {
        if (!(next < best[k][K - 1][r]))
            return;
        if constexpr (in_registers) {
            JT_FOR(from_end, K)
            {
                const int place = K - 1 - from_end, before = place ? place - 1 : 0;
                const bool moves = place && next < best[k][before][r],
                           enters = next < best[k][place][r];
                index[k][place][r] = moves ? index[k][before][r] : enters ? j : index[k][place][r];
                best[k][place][r] = moves ? best[k][before][r] : enters ? next : best[k][place][r];
            }
        } else {
            int place = K - 1;
            for (; place && next < best[k][place - 1][r]; place--)
                best[k][place][r] = best[k][place - 1][r],
                index[k][place][r] = index[k][place - 1][r];
            best[k][place][r] = next, index[k][place][r] = j;
        }
    }

    template <int Round>
    JT_INLINE void take(const real (&results)[Round][F::results][Rows], column_index j)
    {
        JT_FOR(k, F::components)
        {
            int any = 0;
            JT_FOR(u, Round) JT_FOR_ROWS(r) any |= results[u][k][r] < best[k][K - 1][r];
            if (any)
                JT_FOR(u, Round) JT_FOR_ROWS(r) offer(k, r, results[u][k][r], j + u);
        }
    }

    JT_INLINE void end_tile() {}

    JT_INLINE auto row(int r) const
    {
        k_min_fold<F, 1, K> one;
        each_place([&](int k, int place) {
            one.best[k][place][0] = best[k][place][r], one.index[k][place][0] = index[k][place][r];
        });
        return one;
    }

    JT_INLINE void merge(const k_min_fold &later)
    {
        JT_FOR(k, F::components)
        {
#pragma unroll 1
            for (int place = 0; place < K && later.best[k][place][0] < best[k][K - 1][0]; place++)
                offer(k, 0, later.best[k][place][0], later.index[k][place][0]);
        }
    }

    JT_INLINE void write(const destination &out, long row) const
    {
        each_place([&](int k, int place) {
            out.put(row * K + place, F::dim, k, best[k][place][0]);
            out.put_index(row * K + place, F::dim, k, index[k][place][0]);
        });
    }
};

enum class exp_result {
    raw,
    logarithm,
    mean
};

// The shift is the greatest exponent so far, but always finite. So -inf gives a term of 0 and +inf
// one of +inf, where the greatest itself would give inf - inf. `MayLag` is for a plain
// log-sum-exp, which has no weights and does not report its shift.
template <class F, int Rows, exp_result Result, bool MayLag> struct shifted_exp_fold {
    static constexpr int sums = F::results - 1;
    static constexpr real most = real(sizeof(real) == 4 ? FLT_MAX : DBL_MAX);
    real shift[Rows], tile_shift[Rows];
    total sum[sums][Rows], tile_sum[sums][Rows];

    JT_INLINE void start()
    {
        JT_FOR_ROWS(r) shift[r] = tile_shift[r] = -most;
        JT_FOR(k, sums) JT_FOR_ROWS(r) sum[k][r] = tile_sum[k][r] = 0;
    }

    // A NaN is left to the sums.
    static JT_INLINE real greater(real a, real b) { return serial ? (b > a ? b : a) : fmax(a, b); }

    // Fused with a product in `exponent`, the greatest would leave that product's rounding error.
    // A GPU's compiler may do so although the product has another use.
    static JT_INLINE real shifted(real exponent, real by)
    {
#ifdef JT_CPU
        return exponent - by;
#else
        return sizeof(real) == 4 ? __fsub_rn(exponent, by) : __dsub_rn(exponent, by);
#endif
    }

    // False, with nothing done, if the shift has fallen behind. A little lag costs no digits.
    template <int Round>
    JT_INLINE bool take_with_old_shift(const real (&results)[Round][F::results][Rows])
    {
        real part[Rows];
        bool fits = true;
        JT_FOR(u, Round) JT_FOR_ROWS(r)
        {
            const real term = pw::exp(shifted(results[u][0][r], tile_shift[r]));
            part[r] = u ? part[r] + term : term;
        }
        JT_FOR_ROWS(r) fits &= part[r] <= 16;
        if (fits)
            JT_FOR_ROWS(r) tile_sum[0][r] += part[r];
        return fits;
    }

    template <int Round>
    JT_INLINE void take(const real (&results)[Round][F::results][Rows], column_index)
    {
        if constexpr (MayLag && Round > 1)
            if (take_with_old_shift(results))
                return;
        real next[Rows], factor[Rows];
        JT_FOR_ROWS(r) next[r] = tile_shift[r];
        JT_FOR(u, Round) JT_FOR_ROWS(r) next[r] = greater(next[r], results[u][0][r]);
        JT_FOR_ROWS(r)
        {
            next[r] = next[r] < most ? next[r] : most;
            factor[r] = pw::exp(tile_shift[r] - next[r]);
            tile_shift[r] = next[r];
        }
        JT_FOR(k, sums) JT_FOR_ROWS(r) tile_sum[k][r] *= factor[r];
        JT_FOR(u, Round)
        {
            JT_FOR_ROWS(r) factor[r] = pw::exp(shifted(results[u][0][r], next[r]));
            JT_FOR(k, sums) JT_FOR_ROWS(r) tile_sum[k][r] += factor[r] * results[u][1 + k][r];
        }
    }

    JT_INLINE void end_tile()
    {
        real factor[Rows];
        JT_FOR_ROWS(r) factor[r] = pw::exp(shift[r] - tile_shift[r]), shift[r] = tile_shift[r];
        JT_FOR(k, sums)
        JT_FOR_ROWS(r) sum[k][r] = sum[k][r] * factor[r] + tile_sum[k][r], tile_sum[k][r] = 0;
    }

    JT_INLINE auto row(int r) const
    {
        shifted_exp_fold<F, 1, Result, MayLag> one;
        one.shift[0] = one.tile_shift[0] = shift[r];
        JT_FOR(k, sums) one.sum[k][0] = sum[k][r], one.tile_sum[k][0] = 0;
        return one;
    }

    JT_INLINE void merge(const shifted_exp_fold &later)
    {
        tile_shift[0] = greater(shift[0], later.shift[0]);
        const real factor = pw::exp(later.shift[0] - tile_shift[0]);
        JT_FOR(k, sums) tile_sum[k][0] = later.sum[k][0] * factor;
        end_tile();
    }

    JT_INLINE void write(const destination &out, long row) const
    {
        if constexpr (Result == exp_result::mean) {
            JT_FOR(k, F::components) out.put(row, F::dim, k, sum[1 + k][0] / sum[0][0]);
        } else if constexpr (Result == exp_result::logarithm) {
            JT_FOR(k, F::components) out.put(row, F::dim, k, shift[0] + log(sum[k][0]));
        } else {
            const bool is_infinite = shift[0] == most || (shift[0] == -most && sum[0][0] == 0);
            if (out.first == 0)
                out.put(row, 1 + F::dim, 0, is_infinite ? extreme<real>(shift[0] < 0) : shift[0]);
            const destination after = {out.job, out.first + 1, out.repeated};
            JT_FOR(k, F::components) after.put(row, 1 + F::dim, k, sum[k][0]);
        }
    }
};
