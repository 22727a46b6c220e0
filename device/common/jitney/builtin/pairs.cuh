// The schedule in which each thread keeps a few rows in registers, and the block stages tiles of
// columns in shared memory. With `serial` a block is one thread, with a CPU's vector of rows.
#pragma once

#include <jitney/builtin/folds.cuh>

#define JT_STAGE static JT_INLINE void

// The CPU back end calls a kernel from several loops, and each would get a copy to compile.
#ifdef JT_CPU
#define JT_BODY __device__ __attribute__((noinline))
#else
#define JT_BODY JT_INLINE
#endif

template <int Count, int BatchAxes, bool Packed, u64 Aligned> struct arguments {
    static constexpr int count = Count, batch_axes = BatchAxes;
    static constexpr bool packed = Packed;  // every component_stride is 1
    static constexpr u64 aligned = Aligned; // as bits: whose rows start at multiples of 16 bytes
    long batch_shape[BatchAxes];
    struct {
        const element *data;
        long row_stride, component_stride, batch_strides[BatchAxes];
    } of[Count];
};

template <class F, template <int> class Fold, class Tiling, class Item> struct thread_rows;

template <int Rows, int Round, int Columns, int Stride> struct tiling {
    static constexpr int rows = Rows, round = Round, columns = Columns, stride = Stride;
    template <class F, template <int> class Fold, class Item>
    using walk = thread_rows<F, Fold, tiling, Item>;
};

// Neighbours then share one load of 16 bytes. NVRTC does not join them from a promise of alignment.
template <class T> JT_INLINE real one_of_four(const T *aligned, int k)
{
#if !defined(JT_CPU) && !defined(JT_HIP)
    if constexpr (is_same<T, float>) {
        asm("mov.b64 %0, %0;" : "+l"(aligned)); // or each address would be worked out anew
        float a, b, c, d;
        asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
            : "=f"(a), "=f"(b), "=f"(c), "=f"(d)
            : "l"(aligned + (k & ~3)));
        return k & 2 ? (k & 1 ? d : c) : (k & 1 ? b : a);
    }
#endif
    return unpack(aligned[k]);
}

// One batch item's arguments, as the stages read them.
template <class Arguments> struct item {
    const Arguments &all;
    const element *data[Arguments::count];
    int first_component;

    JT_INLINE item(const Arguments &arguments, long number, int first)
        : all(arguments), first_component(first)
    {
        JT_FOR(k, Arguments::count) data[k] = all.of[k].data;
        JT_FOR(from_end, Arguments::batch_axes)
        {
            const int axis = Arguments::batch_axes - 1 - from_end;
            const long rest = number && axis ? number / all.batch_shape[axis] : 0,
                       along = number - rest * all.batch_shape[axis];
            JT_FOR(k, Arguments::count) data[k] += along * all.of[k].batch_strides[axis];
            number = rest;
        }
    }

    // The component is `base` + `rest`, and `base` is a multiple of 4.
    template <int K> JT_INLINE real load(long row, int rest, int base = 0) const
    {
        const long step = Arguments::packed ? 1 : all.of[K].component_stride;
        const element *start = data[K] + row * all.of[K].row_stride + base * step;
        if constexpr (K < 64 && Arguments::aligned >> K % 64 & 1)
            return one_of_four(start, rest);
        return unpack(start[rest * step]);
    }
};

// One row's values, in an array whose last axis is the rows.
template <int Rows> struct lane {
    real (*values)[Rows];
    int row;
    JT_INLINE real &operator[](int k) const { return values[k][row]; }
};

template <class F> constexpr int component_tiles = (F::dim + F::components - 1) / F::components;

template <class F> JT_INLINE destination destination_of(const jt_pairwise_job &job, int tile)
{
    // Where no tiles overlap, the compiler knows how `first` is aligned, and that all is written.
    constexpr int last = F::dim - F::components;
    const int own = tile * F::components, first = last % F::components && own > last ? last : own;
    return {job, first, own - first};
}

template <class F, template <int> class Fold, class Tiling, class Item> struct thread_rows {
    static constexpr int Rows = Tiling::rows;
    const Item &at;
    const real *parameters;
    long first, last;
    real kept[F::row_values + 1][Rows];
    Fold<Rows> fold;

    static JT_INLINE int threads() { return serial ? 1 : blockDim.x; }
    static JT_INLINE int thread() { return serial ? 0 : threadIdx.x; }
    JT_INLINE long row(int r) const { return first + r * threads() + thread(); }
    // A row past the end repeats the last, and is not written.
    JT_INLINE long row_to_read(int r) const { return row(r) < last ? row(r) : last; }

    JT_INLINE void prepare(const jt_pairwise_job &) {}
    JT_INLINE void finish() {}

    JT_INLINE void start()
    {
        JT_FOR_ROWS(r) F::of_row(at, row_to_read(r), lane<Rows>{kept, r});
        fold.start();
    }

    template <int Round> JT_INLINE void take(const real *columns, long j)
    {
        real results[Round][F::results][Rows];
        JT_FOR(u, Round)
        JT_FOR_ROWS(r)
        F::of_pair(at, parameters, lane<Rows>{kept, r}, columns + u * Tiling::stride,
                   row_to_read(r), j + u, lane<Rows>{results[u], r});
        fold.take(results, column_index(j));
    }

    static JT_INLINE void wait()
    {
        if constexpr (!serial)
            __syncthreads();
    }

    // One block may go through billions of columns.
    static JT_INLINE void allow_interrupt()
    {
#ifdef JT_CPU
        if constexpr (serial)
            jt::detail::let_others_run();
#endif
    }

    JT_INLINE void take_all(jt_interval columns, real *tile)
    {
        for (long j = columns.start; j < columns.end; j += Tiling::columns) {
            const int count =
                columns.end - j < Tiling::columns ? int(columns.end - j) : Tiling::columns;
            allow_interrupt();
            wait();
            for (int k = thread(); k < count; k += threads())
                F::of_column(at, j + k, tile + k * Tiling::stride);
            wait();
            if (row(0) > last)
                continue;
            int k = 0;
#pragma unroll 1
            for (; k + Tiling::round <= count; k += Tiling::round)
                take<Tiling::round>(tile + k * Tiling::stride, j + k);
#pragma unroll 1
            for (; Tiling::round > 1 && k < count; k++)
                take<1>(tile + k * Tiling::stride, j + k);
            fold.end_tile();
        }
    }
};

// Takes the next digit off a block's number.
JT_INLINE long next_digit(unsigned &number, long base)
{
    const unsigned digit = number % unsigned(base);
    number /= unsigned(base);
    return digit;
}

JT_INLINE jt_row_tile tile_of_rows(const jt_pairwise_job &job, long number)
{
    if (number < job.listed_tiles)
        return job.tiles[number];
    const long start = job.rows_covered + (number - job.listed_tiles) * job.tile_rows;
    return {{start, start + job.tile_rows < job.rows ? start + job.tile_rows : job.rows},
            {0, !job.has_ranges}};
}

template <class F, template <int> class Fold, class Tiling, class Arguments>
JT_BODY void reduce_by_rows(const jt_pairwise_job &job, const Arguments &arguments)
{
    __shared__ __align__(16) real tile[Tiling::columns * Tiling::stride];
    unsigned number = blockIdx.x;
    const int component_tile = int(next_digit(number, component_tiles<F>));
    const jt_row_tile own = tile_of_rows(job, next_digit(number, job.row_tiles));
    const long share = next_digit(number, job.shares), batch_item = number;
    const long first_column = share * job.share_columns, end = first_column + job.share_columns;
    const jt_interval all_columns = {first_column, end < job.columns ? end : job.columns};

    const destination out = destination_of<F>(job, component_tile);
    const item<Arguments> at(arguments, batch_item, out.first);
    real parameters[F::parameter_values + 1];
    F::of_parameters(at, +parameters);
    typename Tiling::template walk<F, Fold, item<Arguments>> rows = {at, parameters, own.rows.start,
                                                                     own.rows.end - 1};
    rows.prepare(job);
    for (; rows.first <= rows.last; rows.first += Tiling::rows * rows.threads()) {
        rows.start();
        for (long i = own.intervals.start; i < own.intervals.end; i++)
            rows.take_all(job.has_ranges ? job.intervals[i] : all_columns, tile);
        rows.finish();

        JT_FOR(r, Tiling::rows)
        {
            const long row = batch_item * job.rows + rows.row(r);
            if (rows.row(r) > rows.last)
                break;
            if (job.shares == 1)
                rows.fold.row(r).write(out, row);
            else
                static_cast<Fold<1> *>(job.states)[(share * component_tiles<F> + component_tile) *
                                                       job.batch_items * job.rows +
                                                   row] = rows.fold.row(r);
        }
    }
}

// In the order of the shares, so that the result is the same on every run, and ties go to the
// first. Each thread takes a run of one row's states. Unless that is all of them, it leaves what
// they make in the place of the first, for a second pass.
template <class F, class Fold>
JT_BODY void merge_states(const jt_pairwise_job &job, const jt_merge_pass &pass)
{
    const long rows = job.batch_items * job.rows, count = rows * component_tiles<F>;
    const long number = blockIdx.x * long(blockDim.x) + threadIdx.x;
    const long run = number < count ? 0 : number / count, own = number - run * count;
    const long first = run * pass.shares,
               end = first + pass.shares < job.shares ? first + pass.shares : job.shares;
    if (first >= job.shares)
        return;
    Fold *states = static_cast<Fold *>(job.states) + own;
    Fold all = states[first * count];
#ifndef JT_CPU
    constexpr int together = sizeof(Fold) <= 32 ? 8 : 1;
#pragma unroll together
#endif
    for (int later = 1; later < int(end - first + pass.step - 1) / int(pass.step); later++)
        all.merge(states[(first + later * pass.step) * count]);
    const long tile = component_tiles<F> > 1 ? own / rows : 0;
    if (pass.shares < job.shares)
        states[first * count] = all;
    else
        all.write(destination_of<F>(job, int(tile)), own - tile * rows);
}
