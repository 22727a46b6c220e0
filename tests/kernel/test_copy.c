/* jt_copy and jt_zero against a loop over the indices. */
#include "support/devices.h"

enum {
    BYTES = 1 << 16,
    MOST_AXES = 4
};

typedef struct layout {
    int64_t strides[MOST_AXES], first; /* in elements */
} layout;

/* Axes in any order and direction, with gaps. Only a source may repeat its elements. */
static layout random_layout(int rank, const int64_t *shape, bool is_source)
{
    layout made = {.first = random_below(4)};
    int64_t step = 1 + (random_below(3) == 0), turn = random_below(MOST_AXES);
    for (int i = rank - 1; i >= 0; i--) {
        int64_t axis = (i + turn) % rank, kind = random_below(6);
        made.strides[axis] = kind == 0 ? -step : kind == 1 && is_source ? 0 : step;
        made.first += kind == 0 && shape[axis] ? step * (shape[axis] - 1) : 0;
        step *= shape[axis] + (random_below(3) == 0);
    }
    return made;
}

static size_t position(const layout *where, int rank, const int64_t *shape, int64_t index)
{
    int64_t element = where->first;
    for (int axis = 0; axis < rank; index /= shape[axis++])
        element += index % shape[axis] * where->strides[axis];
    return (size_t)element;
}

static jt_view window(const jt_view *buffer, const layout *where, jt_dtype dtype, int rank,
                      const int64_t *shape)
{
    jt_view view = jt_view_of(buffer->tensor.data, buffer->tensor.place, dtype, rank, shape);
    view.tensor.strides = where->strides;
    view.tensor.byte_offset = (uint64_t)where->first * jt_dtype_size(dtype);
    return view;
}

static void copies_agree_with_a_loop_even_when_they_overlap(void)
{
    static unsigned char before[3][BYTES], on_host[BYTES], expected[BYTES], seen[BYTES];
    const jt_dtype dtypes[] = {U8,
                               jt_dtype_of(JT_FLOAT, 16),
                               F32,
                               F64,
                               jt_dtype_of(JT_COMPLEX, 128),
                               jt_dtype_struct(3),
                               jt_dtype_struct(12)};
    const int64_t whole = BYTES;
    random_fill(before, sizeof before);
    jt_view buffers[] = {upload(NULL, U8, 1, &whole), upload(NULL, U8, 1, &whole),
                         jt_view_of(on_host, jt_host(), U8, 1, &whole)};
    for (int round = 0; round < 1000; round++) {
        int rank = (int)random_below(MOST_AXES + 1);
        int64_t shape[MOST_AXES], count = 1, target = random_below(3), source = random_below(3);
        for (int axis = 0; axis < rank; axis++)
            count *= shape[axis] = random_below(20) ? 1 + random_below(5) : 0;
        for (size_t i = 0; i < COUNT(buffers); i++) {
            jt_view fresh = jt_view_of(before[i], jt_host(), U8, 1, &whole);
            CHECK_OK(jt_copy(runtime, &buffers[i], &fresh, NULL, &err));
        }
        jt_dtype dtype = dtypes[random_below(COUNT(dtypes))];
        size_t size = jt_dtype_size(dtype);
        layout into = random_layout(rank, shape, false), out_of = random_layout(rank, shape, true);
        memcpy(expected, before[target], BYTES);
        for (int64_t i = 0; i < count; i++)
            memcpy(expected + size * position(&into, rank, shape, i),
                   before[source] + size * position(&out_of, rank, shape, i), size);

        jt_view to = window(&buffers[target], &into, dtype, rank, shape);
        jt_view from = window(&buffers[source], &out_of, dtype, rank, shape);
        CHECK_OK(jt_copy(runtime, &to, &from, NULL, &err));
        download(seen, &buffers[target]);
        if (memcmp(seen, expected, BYTES) != 0)
            FAIL("round %d, of rank %d and type %s, is wrong", round, rank,
                 jt_dtype_label(dtype).text);
    }
}

static void copies_and_fills_refuse_what_does_not_match(void)
{
    jt_view to = upload(NULL, F32, SHAPE(2, 3)), turned = upload(NULL, F32, SHAPE(3, 2));
    jt_view integers = upload(NULL, I32, SHAPE(2, 3)), locked = to, strided = to;
    locked.read_only = true;
    strided.tensor.strides = (int64_t[]){1, 2};
    CHECK_FAILS(jt_copy(runtime, &to, &turned, NULL, &err), "argument-shape", "(3, 2)");
    CHECK_FAILS(jt_copy(runtime, &to, &integers, NULL, &err), "argument-dtype", "int32");
    CHECK_FAILS(jt_copy(runtime, &locked, &to, NULL, &err), "argument-read-only", "destination");
    CHECK_FAILS(jt_zero(runtime, &locked, NULL, &err), "argument-read-only", "writable");
    CHECK_FAILS(jt_zero(runtime, &strided, NULL, &err), "argument-strides", "contiguous");

    jt_array *array;
    CHECK_FAILS(jt_array_create(device, F32, SHAPE(-1), &array, &err), "argument-shape", "(-1,)");
    CHECK_FAILS(jt_array_create(device, F64, SHAPE(INT64_MAX / 4), &array, &err), "argument-shape",
                "no memory");
    CHECK_FAILS(jt_array_create(device, jt_dtype_of(JT_INT, 4), SHAPE(2), &array, &err),
                "argument-dtype", "int4");
    CHECK(!array);
}

static void tests(void)
{
    RUN(copies_agree_with_a_loop_even_when_they_overlap);
    RUN(copies_and_fills_refuse_what_does_not_match);
}

int main(void)
{
    on_every_device(tests);
}
