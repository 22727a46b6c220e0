// Uses what the standard headers give. The test puts the #include lines before this.
using namespace std;

enum class colour : unsigned char {
    red
};
struct base {
};
struct derived : base {
    derived(int);
};

static_assert(is_same_v<decltype(sqrt(1.0f)), float> && is_same_v<decltype(std::exp(1.0f)), float>);
static_assert(is_same_v<decltype(pow(1.0f, 2.0)), double> && is_same_v<decltype(abs(1.0f)), float>);
static_assert(is_same_v<decltype(min(1.0f, 2.0)), double> &&
              is_same_v<decltype(max(1, 2u)), unsigned>);
static_assert(is_same_v<decay_t<const int (&)[3]>, const int *> &&
              is_same_v<remove_pointer_t<int *const>, int>);
static_assert(is_same_v<common_type_t<char, float, const long &>, float>);
static_assert(is_same_v<make_unsigned_t<const long>, const unsigned long> &&
              is_same_v<make_signed_t<colour>, signed char>);
static_assert(is_same_v<underlying_type_t<colour>, uint8_t> &&
              is_same_v<invoke_result_t<float (*)(int), char>, float>);
static_assert(is_integral_v<const int64_t> && !is_integral_v<colour> &&
              is_floating_point<double>::value);
static_assert(is_signed_v<float> && is_unsigned_v<bool> && !is_signed_v<base> &&
              !is_unsigned_v<int *>);
static_assert(is_pointer_v<int *const> && !is_pointer_v<int[2]> && is_function_v<int()> &&
              is_scalar_v<colour>);
static_assert(is_base_of_v<base, derived> && is_convertible_v<int, derived> &&
              !is_convertible_v<base, derived>);
static_assert(is_trivially_copyable_v<float4> && !is_default_constructible_v<derived> &&
              is_copy_assignable_v<base>);
static_assert(rank_v<int[2][3]> == 2 && extent_v<int[2][3], 1> == 3);
static_assert(conjunction_v<true_type, negation<false_type>> &&
              !disjunction_v<false_type, false_type>);
static_assert(is_same_v<make_index_sequence<5>, index_sequence<0, 1, 2, 3, 4>>);

static_assert(numeric_limits<int8_t>::min() == -128 && numeric_limits<uint64_t>::max() == ~0ULL);
static_assert(numeric_limits<long>::lowest() == LONG_MIN &&
              numeric_limits<unsigned>::digits10 == 9);
static_assert(numeric_limits<float>::infinity() > FLT_MAX &&
              numeric_limits<double>::digits10 == 15);
static_assert(INT64_MAX == 9223372036854775807 && UINT64_C(1) << 40 == 1099511627776 &&
              SIZE_MAX == ~0UL);
static_assert(offsetof(float4, z) == 8 && sizeof(std::uint_least16_t) == 2);

static_assert(sizeof(char3) == 3 && alignof(uchar4) == 4 && alignof(short4) == 8 &&
              alignof(float2) == 8);
static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(int4) == 16 &&
              alignof(double2) == 16);
static_assert(alignof(jt::complex<float>) == 8 && alignof(jt::complex<double>) == 16);
static_assert(sizeof(jt::lane_mask) * CHAR_BIT == jt::warp_size);

static_assert(is_same_v<decltype(log(2) * pow(2, 3) * pow(1.0, 2) * fmax(1.0f, 0.0)), double>);

struct __align__(16) padded
{
    uint bits;
};
static __constant__ int weights[2] = {10, 20};
static __device__ __noinline__ float root(float v)
{
    return sqrt(v) + pow(v, 2) + fmax(v, 0);
}

extern "C" __global__ void __launch_bounds__(64) use(const int *__restrict__ in, int *out)
{
    array<int, 4> values = {in[0], in[1], in[2], in[3]};
    swap(values[0], values[3]);
    auto [first, second, third, fourth] = values;
    pair<int, float> both = make_pair(first, 4.0f);
    out[0] = both.first + int(root(both.second) + 0.5f);
    out[1] = std::max({first, second, third, fourth}) + min(second, third);
    out[2] = std::clamp(second, -5, 5) + __ldg(&in[0]) * weights[1];
    out[3] = int(min_element(values.begin(), values.end()) - values.begin());
    out[4] =
        fpclassify(float(first - fourth)) == FP_NORMAL && !std::isnan(both.second) && !isinf(1.0);
    int *scratch = (int *)malloc(sizeof values);
    memcpy(scratch, values.data(), sizeof values);
    std::reverse(scratch, scratch + 4);
    out[5] = scratch[1] + sizeof(padded);
    free(scratch);
}
