/* Pointer and jt::array parameters, and the checks of their indices. */
#include "support/devices.h"

static const char source_text[] =
    "struct point { float x, y; };\n"
    "__global__ void add(int *out, const int *in) { if (!threadIdx.x) *out += in ? in[1] : 100; }\n"
    "__global__ void sum(float *out, const float4 *v, const point *p) { *out = v[1].w + p[1].y; }\n"
    "__global__ void pack(int *out, jt::array<const int, 2> a) {\n"
    "    long i = blockIdx.x * (long)blockDim.x + threadIdx.x;\n"
    "    if (i < a.size()) out[i] = a(i / a.shape[1], i % a.shape[1]);\n"
    "}";

static jt_view reshaped(jt_view view, int rank, const int64_t *shape, const int64_t *strides)
{
    view.tensor.rank = rank;
    view.tensor.shape = shape;
    view.tensor.strides = strides;
    return view;
}

static void pointers_take_views_addresses_and_null(void)
{
    jt_kernel *add = kernel_from(source_text, "add");
    jt_view out = upload(NULL, I32, SHAPE(1)), in = upload((int[]){1, 2, 4, 8}, I32, SHAPE(4));
    jt_view tail = reshaped(in, SHAPE(2, 1), (int64_t[]){1, 99});
    tail.tensor.byte_offset = 2 * sizeof(int);
    tail.read_only = true;
    CHECK_OK(LAUNCH(add, 1, jt_arg_view(&out), jt_arg_view(&tail)));
    CHECK_OK(
        LAUNCH(add, 1, jt_arg_view(&out), jt_arg_pointer(in.tensor.data, in.tensor.place, I32)));
    CHECK_OK(LAUNCH(add, 1, jt_arg_view(&out), jt_arg_null()));
    CHECK_OK(LAUNCH(add, 0, jt_arg_view(&out), jt_arg_null()));
    int total;
    download(&total, &out);
    CHECK_INT(total, 8 + 2 + 100);

    const jt_signature *signature;
    CHECK_OK(jt_kernel_signature(add, device, &signature, &err));
    CHECK_STRING(jt_signature_text(signature), "add(int*, const int*)");
    CHECK(jt_signature_writes(signature, 0) && !jt_signature_writes(signature, 1));
}

static void a_bad_pointer_argument_launches_nothing(void)
{
    jt_kernel *add = kernel_from(source_text, "add");
    jt_view good = upload(NULL, I32, SHAPE(8)), bad;
#define REFUSED(change, cause, words) \
    bad = good, (change);             \
    CHECK_FAILS(LAUNCH(add, 1, jt_arg_view(&bad), jt_arg_null()), cause, words)
    REFUSED(bad.tensor.dtype = F32, "argument-dtype", "convert the array to int32");
    REFUSED(bad.tensor.dtype = jt_dtype_of(JT_UINT, 32), "argument-dtype", "uint32");
    REFUSED(bad.read_only = true, "argument-read-only", "const");
    REFUSED(bad.tensor.byte_offset = 2, "argument-alignment", "2 bytes");
    REFUSED(bad = reshaped(good, SHAPE(4), (int64_t[]){2}), "argument-strides", "jt::array");
    REFUSED(bad = reshaped(good, SHAPE(2, -1), NULL), "argument-shape", "(2, -1)");
    REFUSED(bad = reshaped(good, SHAPE(INT64_MAX, 2), NULL), "argument-shape", "2^63");
    REFUSED(bad.tensor.shape = NULL, "argument-shape", "no shape");
    REFUSED(bad.tensor.rank = JT_MAX_RANK + 1, "argument-rank", "33");
    REFUSED(bad.tensor.rank = -1, "argument-rank", "-1");
    REFUSED(bad.tensor.data = NULL, "argument-address", "null");
    REFUSED(bad.tensor.place.memory = 7, "argument-device", "DLPack type 7");
#undef REFUSED
    CHECK_FAILS(LAUNCH(add, 1, jt_arg_int(4096), jt_arg_null()), "argument-type", "an integer");
    CHECK_FAILS(LAUNCH(add, 1, jt_arg_list(&good, 1), jt_arg_null()), "argument-type",
                "jt::ragged");
    CHECK_FAILS(LAUNCH(add, 1, (jt_arg){.kind = 99}, jt_arg_null()), "argument-type",
                "no known kind");
    CHECK_FAILS(LAUNCH(add, -1, jt_arg_view(&good), jt_arg_null()), "launch-shape", "-1");
    int seen[8];
    download(seen, &good);
    CHECK_INT(seen[0], 0);
}

static void vectors_and_structs_need_their_size_and_alignment(void)
{
    jt_kernel *sum = kernel_from(source_text, "sum");
    float numbers[12] = {0, 1, 2, 3, 4, 5, 6, 70}, total;
    jt_view out = upload(NULL, F32, SHAPE(1)), v = upload(numbers, F32, SHAPE(3, 4));
    jt_view p = upload(numbers, jt_dtype_struct(8), SHAPE(6));
    CHECK_OK(LAUNCH(sum, 1, jt_arg_view(&out), jt_arg_view(&v), jt_arg_view(&p)));
    download(&total, &out);
    CHECK(total == 73);

    jt_view threes = reshaped(v, SHAPE(4, 3), NULL), shifted = reshaped(v, SHAPE(8), NULL);
    jt_view larger = upload(numbers, jt_dtype_struct(12), SHAPE(4)),
            plain = upload(numbers, F64, SHAPE(6));
    shifted.tensor.byte_offset = 4;
    CHECK_FAILS(LAUNCH(sum, 1, jt_arg_view(&out), jt_arg_view(&threes), jt_arg_view(&p)),
                "argument-shape", "multiple of 4");
    CHECK_FAILS(LAUNCH(sum, 1, jt_arg_view(&out), jt_arg_view(&shifted), jt_arg_view(&p)),
                "argument-alignment", "16");
    CHECK_FAILS(LAUNCH(sum, 1, jt_arg_view(&out), jt_arg_view(&v), jt_arg_view(&larger)),
                "argument-dtype", "12 bytes");
    CHECK_FAILS(LAUNCH(sum, 1, jt_arg_view(&out), jt_arg_view(&v), jt_arg_view(&plain)),
                "argument-dtype", "structured");
}

static void arrays_take_any_strides(void)
{
    enum {
        ELEMENTS = 1024,
        MIDDLE = ELEMENTS / 2,
        SIDE = 8
    };
    jt_kernel *pack = kernel_from(source_text, "pack");
    int numbers[ELEMENTS], seen[SIDE * SIDE];
    random_fill(numbers, sizeof numbers);
    jt_view all = upload(numbers, I32, SHAPE(ELEMENTS)),
            out = upload(NULL, I32, SHAPE(SIDE * SIDE));
    for (int round = 0; round < 100; round++) {
        int64_t shape[] = {random_below(SIDE + 1), random_below(SIDE + 1)};
        int64_t strides[] = {random_below(61) - 30, random_below(61) - 30};
        jt_view a = reshaped(all, 2, shape, strides);
        a.tensor.byte_offset = MIDDLE * sizeof(int);
        CHECK_OK(LAUNCH(pack, shape[0] * shape[1], jt_arg_view(&out), jt_arg_view(&a)));
        download(seen, &out);
        for (int64_t i = 0; i < shape[0]; i++)
            for (int64_t j = 0; j < shape[1]; j++)
                CHECK_INT(seen[i * shape[1] + j],
                          numbers[MIDDLE + i * strides[0] + j * strides[1]]);
    }
    CHECK_FAILS(LAUNCH(pack, 1, jt_arg_view(&out), jt_arg_view(&all)), "argument-rank", "rank 2");
    CHECK_FAILS(LAUNCH(pack, 1, jt_arg_view(&out), jt_arg_null()), "argument-type", "pointer");
}

static void a_checked_kernel_reports_a_bad_index_and_writes_nothing(void)
{
    jt_source source = jt_source_text("__global__ void poke(jt::array<int, 2> a, jt::ragged<int, "
                                      "2> r, long i, long g, long j) {\n"
                                      "    a(i, 0) = 1;\n"
                                      "    r[g](0, j) = 2;\n"
                                      "}");
    source.check = true;
    jt_kernel *poke;
    CHECK_OK(jt_kernel_create(runtime, &source, NULL, &poke, &err));
    jt_view all = upload(NULL, I32, SHAPE(8)), a = reshaped(all, SHAPE(2, 2), NULL);
#define POKE(i, g, j)                                                                  \
    LAUNCH(poke, 1, jt_arg_view(&a), jt_arg_list(&a, 1), jt_arg_int(i), jt_arg_int(g), \
           jt_arg_int(j))
    CHECK_FAILS(POKE(2, 0, 1), "index-out-of-bounds", "index 2 on axis 0 of argument 1");
    CHECK_FAILS(POKE(-1, 0, 1), "index-out-of-bounds", "index -1");
    CHECK_FAILS(POKE(0, 1, 1), "index-out-of-bounds", "piece 1 of argument 2");
    CHECK_FAILS(POKE(0, 0, 2), "index-out-of-bounds", "axis 1 of piece 0 of argument 2");
    CHECK_OK(POKE(0, 0, 1));
#undef POKE
    int seen[8];
    download(seen, &all);
    CHECK(memcmp(seen, (int[8]){1, 2}, sizeof seen) == 0);
    jt_kernel_free(poke);
}

static void tests(void)
{
    RUN(pointers_take_views_addresses_and_null);
    RUN(a_bad_pointer_argument_launches_nothing);
    RUN(vectors_and_structs_need_their_size_and_alignment);
    RUN(arrays_take_any_strides);
    RUN(a_checked_kernel_reports_a_bad_index_and_writes_nothing);
}

int main(void)
{
    on_every_device(tests);
}
