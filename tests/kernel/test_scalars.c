/* Parameters passed by value, as the kernel receives them. */
#include <float.h>
#include <math.h>

#include "support/devices.h"

static const char integers_source[] =
    "enum class colour : unsigned char { red };\n"
    "__global__ void integers(long *out, signed char a, unsigned char b, short c, unsigned short "
    "d,\n"
    "                         int e, unsigned f, long g, unsigned long h, bool i, colour j) {\n"
    "    long all[] = {a, b, c, d, e, f, g, (long)h, i, (long)j};\n"
    "    for (int k = 0; k < 10; k++) out[k] = all[k];\n"
    "}";

static void integers_fit_to_their_last_value(void)
{
    static const struct {
        int64_t least;
        uint64_t most;
    } ranges[] = {{INT8_MIN, INT8_MAX},   {0, UINT8_MAX},         {INT16_MIN, INT16_MAX},
                  {0, UINT16_MAX},        {INT32_MIN, INT32_MAX}, {0, UINT32_MAX},
                  {INT64_MIN, INT64_MAX}, {0, UINT64_MAX},        {0, 1},
                  {0, UINT8_MAX}};
    enum {
        N = COUNT(ranges)
    };
    jt_kernel *kernel = kernel_from(integers_source, NULL);
    jt_view out = upload(NULL, I64, SHAPE(N));
    jt_launch one = jt_grid(1, 1);
    jt_arg args[N + 1] = {jt_arg_view(&out)}, wide = jt_arg_float(1e20);
    wide.kind = JT_ARG_WIDE_INT;
    for (int top = 0; top < 2; top++) {
        for (int i = 0; i < N; i++)
            args[i + 1] = top ? jt_arg_uint(ranges[i].most) : jt_arg_int(ranges[i].least);
        CHECK_OK(jt_kernel_launch(kernel, &one, args, N + 1, NULL, &err));
        uint64_t seen[N];
        download(seen, &out);
        for (int i = 0; i < N; i++)
            CHECK(seen[i] == (top ? ranges[i].most : (uint64_t)ranges[i].least));
    }
    for (int i = 0; i < N; i++) {
        char which[32];
        snprintf(which, sizeof which, "argument %d is", i + 2);
        args[i + 1] = ranges[i].most < UINT64_MAX ? jt_arg_uint(ranges[i].most + 1) : wide;
        CHECK_FAILS(jt_kernel_launch(kernel, &one, args, N + 1, NULL, &err), "argument-range",
                    which);
        args[i + 1] = ranges[i].least > INT64_MIN ? jt_arg_int(ranges[i].least - 1) : wide;
        CHECK_FAILS(jt_kernel_launch(kernel, &one, args, N + 1, NULL, &err), "argument-range",
                    which);
        args[i + 1] = jt_arg_float(1);
        CHECK_FAILS(jt_kernel_launch(kernel, &one, args, N + 1, NULL, &err), "argument-type",
                    which);
        args[i + 1] = jt_arg_bool(true);
    }
    CHECK_FAILS(jt_kernel_launch(kernel, &one, args, N, NULL, &err), "argument-count", "11");
}

static const char values_source[] =
    "#include <cuda_fp16.h>\n"
    "#include <cuda_bf16.h>\n"
    "struct large { long words[200]; };\n"
    "template <class T> __global__ void keep(void *out, T value) { *(T *)out = value; }";

/* The value of a 16-bit float with no sign, from its definition. Infinity reads as 2^(most + 1). */
static double decode(unsigned bits, int fraction_bits)
{
    int bias = (1 << (14 - fraction_bits)) - 1, exponent = (int)(bits >> fraction_bits);
    unsigned one = 1U << fraction_bits;
    return ldexp(bits % one + (exponent ? one : 0),
                 (exponent ? exponent : 1) - bias - fraction_bits);
}

static uint16_t bits_received(jt_kernel *keep, const jt_view *out, double value)
{
    uint16_t bits;
    CHECK_OK(LAUNCH(keep, 1, jt_arg_view(out), jt_arg_float(value)));
    download(&bits, out);
    return bits;
}

static void check_rounding(const char *instance, int fraction_bits)
{
    jt_kernel *keep = kernel_from(values_source, instance);
    jt_view out = upload(NULL, U8, SHAPE(2));
    const unsigned one = 1U << fraction_bits, infinity = 0x8000 - one;
    const unsigned edges[] = {0, 1, one - 1, one, 2 * one - 1, infinity - 2};
    for (size_t i = 0; i < 300; i++) {
        unsigned low = i < COUNT(edges) ? edges[i] : (unsigned)random_below(infinity - 1);
        double exact = decode(low, fraction_bits),
               tie = (exact + decode(low + 1, fraction_bits)) / 2;
        CHECK_INT(bits_received(keep, &out, -exact), low | 0x8000);
        CHECK_INT(bits_received(keep, &out, nextafter(tie, 0)), low);
        CHECK_INT(bits_received(keep, &out, tie), low + low % 2);
        CHECK_INT(bits_received(keep, &out, nextafter(tie, INFINITY)), low + 1);
    }
    double overflow = (decode(infinity - 1, fraction_bits) + decode(infinity, fraction_bits)) / 2;
    CHECK_INT(bits_received(keep, &out, nextafter(overflow, 0)), infinity - 1);
    CHECK_INT(bits_received(keep, &out, DBL_TRUE_MIN), 0);
    CHECK_INT(bits_received(keep, &out, -INFINITY), infinity | 0x8000);
    CHECK((bits_received(keep, &out, NAN) & 0x7fffU) > infinity);
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_float(overflow)), "argument-range",
                "large");
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_float(-DBL_MAX)), "argument-range",
                "large");
}

static void short_floats_round_to_nearest_even(void)
{
    check_rounding("keep<__half>", 10);
    check_rounding("keep<__nv_bfloat16>", 7);
}

static void floats_take_any_real_number_that_fits(void)
{
    jt_kernel *keep = kernel_from(values_source, "keep<float>");
    jt_view out = upload(NULL, F32, SHAPE(1));
    const struct {
        jt_arg arg;
        float value;
    } cases[] = {{jt_arg_float(0.1), 0.1F},          {jt_arg_float(FLT_MAX), FLT_MAX},
                 {jt_arg_float(INFINITY), INFINITY}, {jt_arg_int(-3), -3},
                 {jt_arg_uint(UINT64_MAX), 0x1p64F}, {jt_arg_bool(true), 1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        float seen;
        CHECK_OK(LAUNCH(keep, 1, jt_arg_view(&out), cases[i].arg));
        download(&seen, &out);
        CHECK(seen == cases[i].value);
    }
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_float(1e39)), "argument-range", "1e+39");
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_complex(1, 0)), "argument-type", "real");
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_null()), "argument-type", "argument 2");
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_view(&out)), "argument-type", "number");
}

static void vectors_take_lanes_records_and_complex_numbers(void)
{
    jt_kernel *keep = kernel_from(values_source, "keep<float2>");
    float lanes[] = {1.5F, -2}, seen[2];
    jt_view on_host = jt_view_of(lanes, jt_host(), F32, SHAPE(2));
    const jt_arg forms[] = {jt_arg_view(&on_host), jt_arg_struct(lanes, sizeof lanes),
                            jt_arg_complex(1.5, -2)};
    for (size_t i = 0; i < COUNT(forms); i++) {
        jt_view out = upload(NULL, F32, SHAPE(2));
        CHECK_OK(LAUNCH(keep, 1, jt_arg_view(&out), forms[i]));
        download(seen, &out);
        CHECK(seen[0] == lanes[0] && seen[1] == lanes[1]);
        CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_float(1)), "argument-type", "lane");
    }
}

static void structs_arrive_byte_for_byte(void)
{
    unsigned char sent[1600], seen[sizeof sent];
    random_fill(sent, sizeof sent);
    jt_kernel *keep = kernel_from(values_source, "keep<large>");
    jt_view out = upload(NULL, U8, SHAPE(sizeof sent));
    CHECK_OK(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_struct(sent, sizeof sent)));
    download(seen, &out);
    CHECK(memcmp(seen, sent, sizeof sent) == 0);
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_struct(sent, 1592)), "argument-dtype",
                "1592");
    CHECK_FAILS(LAUNCH(keep, 1, jt_arg_view(&out), jt_arg_int(1)), "argument-type", "struct");
}

static void tests(void)
{
    RUN(integers_fit_to_their_last_value);
    RUN(short_floats_round_to_nearest_even);
    RUN(floats_take_any_real_number_that_fits);
    RUN(vectors_take_lanes_records_and_complex_numbers);
    RUN(structs_arrive_byte_for_byte);
}

int main(void)
{
    on_every_device(tests);
}
