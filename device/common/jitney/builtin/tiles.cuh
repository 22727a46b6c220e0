// The schedule for a formula with a long inner product or squared distance. The matrix unit makes
// those for a tile of pairs, and one of three walks goes on from there.
#pragma once

#include <jitney/builtin/pairs.cuh>
#include <jitney/builtin/products.cuh>

template <template <class, template <int> class, class, class> class Walk, int Round, int Stride,
          class Operands, accuracy Accuracy, int Depth>
struct matrix_tiling : tiling<1, Round, matrix_unit::lanes, Stride> {
    static constexpr bool is_distance = Operands::is_distance;
    template <class Item> using products = product_tile<Operands, Accuracy, Depth, Item>;
    template <class F, template <int> class Fold, class Item>
    using walk = Walk<F, Fold, matrix_tiling, Item>;
};

// The arguments as the pairs' stage reads them, with the product as one more.
template <class Item> struct with_product : Item {
    real product;
};

// What the walks share. In the end each thread has one row, as in pairs.cuh.
template <class F, template <int> class Fold, class Tiling, class Item>
struct matrix_rows : thread_rows<F, Fold, Tiling, Item> {
    using base = thread_rows<F, Fold, Tiling, Item>;
    using base::at;
    using tile_products = typename Tiling::template products<Item>;
    using lane_values = typename tile_products::lane_values;
    static constexpr int size = Tiling::columns, columns_in_a_subtotal = 256;
    tile_products products;

    JT_INLINE void prepare(const jt_pairwise_job &job)
    {
        products.scaled.find(at, job.rows, job.columns);
    }

    JT_INLINE void start()
    {
        base::start();
        products.start(at, this->first, this->last);
    }

    JT_INLINE void evaluate(real product, const real *tile, long j, int k,
                            real (&results)[F::results][1])
    {
        F::of_pair(with_product<Item>{at, product}, this->parameters, lane<1>{this->kept, 0},
                   tile + k * Tiling::stride, this->row_to_read(0), j + k, lane<1>{results, 0});
    }

    template <int Round> JT_INLINE void take(const real *tile, long j, int k)
    {
        real results[Round][F::results][1];
        JT_FOR(u, Round) evaluate(products.value(k + u), tile, j, k + u, results[u]);
        this->fold.take(results, column_index(j + k));
    }

    JT_INLINE void read_column(long j, long end, real *out)
    {
        if (threadIdx.x < size && j + threadIdx.x < end)
            F::of_column(at, j + threadIdx.x, out);
    }

    static JT_INLINE bool ends_subtotal(jt_interval columns, long j)
    {
        return j + size >= columns.end || (j + size - columns.start) % columns_in_a_subtotal == 0;
    }

    // Calls each(values, j, count) for every tile. The formula's own values for a column are read
    // a tile ahead, if they are few.
    template <class Each> JT_INLINE void each_tile(jt_interval columns, real *tile, Each each)
    {
        constexpr bool reads_ahead = Tiling::stride <= 4;
        if (columns.start >= columns.end)
            return;
        real ahead[Tiling::stride] = {}, *own = tile + threadIdx.x % size * Tiling::stride;
        products.read_ahead(at, columns.start, columns.end, 0);
        if constexpr (reads_ahead)
            read_column(columns.start, columns.end, ahead);
        for (long j = columns.start; j < columns.end; j += size) {
            lane_values values;
            products.estimate(at, j, columns.end, values, [&] {
                if constexpr (!reads_ahead)
                    read_column(j, columns.end, own);
                else if (threadIdx.x < size)
                    JT_FOR(k, Tiling::stride) own[k] = ahead[k];
            });
            if constexpr (reads_ahead)
                read_column(j + size, columns.end, ahead);
            if (products.has_rows())
                each(values, j, columns.end - j < size ? int(columns.end - j) : size);
        }
    }
};

// For any sum: the products go through shared memory to the threads that have their rows.
template <class F, template <int> class Fold, class Tiling, class Item>
struct sum_by_rows : matrix_rows<F, Fold, Tiling, Item> {
    using base = matrix_rows<F, Fold, Tiling, Item>;
    using base::products;

    JT_INLINE void take_all(jt_interval columns, real *tile)
    {
        this->each_tile(columns, tile,
                        [&](const typename base::lane_values &values, long j, int count) {
                            products.publish(values);
                            if (!__all_sync(matrix_unit::all_lanes, values.are_sound))
                                products.correct(this->at, j, count, products.unsound_columns());
                            int k = 0;
#pragma unroll 1
                            for (; k + Tiling::round <= count; k += Tiling::round)
                                this->template take<Tiling::round>(tile, j, k);
#pragma unroll 1
                            for (; Tiling::round > 1 && k < count; k++)
                                this->template take<1>(tile, j, k);
                            if (base::ends_subtotal(columns, j))
                                this->fold.end_tile();
                        });
    }
};

// For a short formula's sum: a lane goes on with the four rows and eight columns that the unit gave
// it, and four lanes' states are merged in the end.
template <class F, template <int> class Fold, class Tiling, class Item>
struct sum_in_place : matrix_rows<F, Fold, Tiling, Item> {
    using base = matrix_rows<F, Fold, Tiling, Item>;
    using base::at;
    using base::products;
    static constexpr int Rows = 4, lane_columns = 8;
    real lane_kept[F::row_values + 1][Rows];
    Fold<Rows> lane_fold;

    static JT_INLINE int lane_row(int r) { return matrix_unit::g() + 8 * r; }

    JT_INLINE void start()
    {
        base::start();
        JT_FOR_ROWS(r) F::of_row(at, products.row_to_read(lane_row(r)), lane<Rows>{lane_kept, r});
        lane_fold.start();
    }

    template <int Round, class Product>
    JT_INLINE void take(const real *tile, long j, int k, Product product)
    {
        real results[Round][F::results][Rows];
        JT_FOR(u, Round)
        JT_FOR_ROWS(r)
        F::of_pair(with_product<Item>{at, product(r, u)}, this->parameters,
                   lane<Rows>{lane_kept, r}, tile + (k + u) * Tiling::stride,
                   products.row_to_read(lane_row(r)), j + k + u, lane<Rows>{results[u], r});
        lane_fold.take(results, 0);
    }

    JT_INLINE void take_all(jt_interval columns, real *tile)
    {
        const int first = lane_columns * matrix_unit::t();
        this->each_tile(columns, tile, [&](typename base::lane_values &values, long j, int count) {
            if (!__all_sync(matrix_unit::all_lanes, values.are_sound) || count < base::size) {
                products.publish(values);
                products.correct(at, j, count, products.unsound_columns());
                products.take_back(values);
            }
            if (count == base::size) {
                take<lane_columns>(tile, j, first,
                                   [&](int r, int u) { return values.of[r][u / 4].of[u % 4]; });
            } else {
#pragma unroll 1
                for (int k = first; k < first + lane_columns && k < count; k++)
                    take<1>(tile, j, k,
                            [&](int r, int) { return products.room_of(lane_row(r))[k]; });
            }
            if (base::ends_subtotal(columns, j))
                lane_fold.end_tile();
        });
    }

    JT_INLINE Fold<1> *states_of(int row) const
    {
        static_assert(4 * sizeof(Fold<1>) <= base::size * sizeof(float));
        return reinterpret_cast<Fold<1> *>(products.room_of(row));
    }

    JT_INLINE void finish()
    {
        __syncwarp();
        JT_FOR_ROWS(r) states_of(lane_row(r))[matrix_unit::t()] = lane_fold.row(r);
        __syncwarp();
#pragma unroll 1
        for (int t = 0; t < 4; t++)
            this->fold.merge(states_of(products.lane())[t]);
    }
};

// For minima and maxima: the unit's products only rule pairs out. What is left is done directly, so
// ties and order are exact.
template <class F, template <int> class Fold, class Tiling, class Item>
struct search_by_bounds : matrix_rows<F, Fold, Tiling, Item> {
    using base = matrix_rows<F, Fold, Tiling, Item>;
    using base::products;

    // The formula is monotonic in the product, so its results at the two bounds enclose the true
    // one.
    JT_INLINE bool may_matter(const real *tile, long j, int k)
    {
        const real value = products.value(k), slack = products.slack(k);
        real ends[2][F::results][1];
        this->evaluate(Tiling::is_distance ? fmaxf(value - slack, 0) : value - slack, tile, j, k,
                       ends[0]);
        this->evaluate(value + slack, tile, j, k, ends[1]);
        bool is_ignored = true;
        JT_FOR(end, 2)
        JT_FOR(c, F::results) is_ignored &= this->fold.ignores(c, 0, ends[end][c][0]);
        return !is_ignored;
    }

    JT_INLINE void take_all(jt_interval columns, real *tile)
    {
        this->each_tile(
            columns, tile, [&](const typename base::lane_values &values, long j, int count) {
                products.publish(values);
                unsigned left = ~0u;
                if (count == base::size) {
                    left = products.unbounded_columns();
                    JT_FOR(k, base::size) left |= unsigned(may_matter(tile, j, k)) << k;
                }
                if (!__any_sync(matrix_unit::all_lanes, left))
                    return;
#pragma unroll 1
                for (left = products.correct(this->at, j, count, left); left; left &= left - 1)
                    this->template take<1>(tile, j, __ffs(left) - 1);
            });
    }
};
