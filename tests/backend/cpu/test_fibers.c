/* Fibers through the C API, so that the sanitizers see every switch and every abandoned stack. */
#include "support/devices.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SANITIZING_COMPILER "clang++"
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) && !defined(SANITIZING_COMPILER)
#define SANITIZING_COMPILER "g++"
#endif

enum {
    BLOCKS = 5,
    MOST_THREADS = 1024
};

static const char text[] =
    "__global__ void reverse(int *x) {\n"
    "    extern __shared__ int tile[];\n"
    "    volatile int own[40];\n"
    "    volatile double half = x[blockIdx.x * blockDim.x + threadIdx.x] / 2.0;\n"
    "    double kept = half * 3;\n"
    "    own[threadIdx.x % 40] = tile[threadIdx.x] = half * 2;\n"
    "    __syncthreads();\n"
    "    x[blockIdx.x * blockDim.x + threadIdx.x] =\n"
    "        tile[blockDim.x - 1 - threadIdx.x] + own[threadIdx.x % 40] + int(kept * 2);\n"
    "}\n"
    "__global__ void total(const int *x, int *sum) {\n"
    "    __shared__ int partial[32];\n"
    "    int value = x[blockIdx.x * blockDim.x + threadIdx.x];\n"
    "    for (int step = warpSize / 2; step; step /= 2)\n"
    "        value += __shfl_xor_sync(0xffffffff, value, step);\n"
    "    if (threadIdx.x % warpSize) return;\n"
    "    partial[threadIdx.x / warpSize] = value;\n"
    "    __syncthreads();\n"
    "    for (int i = 0; !threadIdx.x && i < blockDim.x / warpSize; i++)\n"
    "        atomicAdd(sum, partial[i]);\n"
    "}\n"
    "__global__ void mistaken(int *x, int which) {\n"
    "    volatile int own[100];\n"
    "    own[threadIdx.x % 100] = 1;\n"
    "    __syncthreads();\n"
    "    bool culprit = blockIdx.x == 3 && threadIdx.x == 7;\n"
    "    if (which == 0 && culprit) __syncthreads();\n"
    "    if (which == 1 && blockIdx.x == 3 && threadIdx.x == 6) __syncwarp(0xc0);\n"
    "    if (which == 2 && culprit) __syncwarp(1);\n"
    "    assert(which != 3 || !culprit);\n"
    "    extern __shared__ int tile[];\n"
    "    if (which == 4 && culprit) tile[2] = 0;\n"
    "    __syncthreads();\n"
    "    x[blockIdx.x * blockDim.x + threadIdx.x] = own[threadIdx.x % 100];\n"
    "}\n";

static int input[BLOCKS * MOST_THREADS], x[BLOCKS * MOST_THREADS];
static jt_kernel *reverse, *total, *mistaken;

static jt_arg ints(int *address)
{
    return jt_arg_pointer(address, jt_host(), I32);
}

static void fill(void)
{
    for (size_t i = 0; i < COUNT(x); i++)
        x[i] = input[i] = (int)random_below(2000) - 1000;
}

static void check_reverse(int threads)
{
    fill();
    jt_launch launch = jt_grid(BLOCKS, threads);
    launch.shared_bytes = threads * (int)sizeof(int);
    CHECK_OK(jt_kernel_launch(reverse, &launch, ARGS(ints(x)), NULL, &err));
    for (int i = 0; i < BLOCKS * threads; i++)
        CHECK_INT(x[i], input[i - i % threads + threads - 1 - i % threads] + 4 * input[i]);
}

static void locals_and_shared_memory_outlast_a_barrier(void)
{
    static const int sizes[] = {1, 2, 33, 100, MOST_THREADS, 64};
    for (size_t i = 0; i < COUNT(sizes); i++)
        check_reverse(sizes[i]);
}

static void shuffles_and_early_returns_give_a_sum(void)
{
    fill();
    int sum = 0, expected = 0;
    jt_launch launch = jt_grid(BLOCKS, 256);
    CHECK_OK(jt_kernel_launch(total, &launch, ARGS(ints(x), ints(&sum)), NULL, &err));
    for (int i = 0; i < BLOCKS * 256; i++)
        expected += input[i];
    CHECK_INT(sum, expected);
}

/* The launch that follows runs on the stacks that the mistake left behind. */
static void check_mistake(int which, const char *cause, const char *words)
{
    jt_launch launch = jt_grid(BLOCKS, 96);
    launch.shared_bytes = 8;
    CHECK_FAILS(jt_kernel_launch(mistaken, &launch, ARGS(ints(x), jt_arg_int(which)), NULL, &err),
                cause, words);
    check_reverse(96);
}

static void check_source(const char *option, bool check)
{
    jt_source source = jt_source_text(text);
    source.options = &option;
    source.option_count = option != NULL;
    source.check = check;
    jt_module *module;
    CHECK_OK(jt_runtime_create(NULL, &runtime, &err));
    CHECK_OK(jt_module_create(runtime, &source, &module, &err));
    CHECK_OK(jt_module_kernel(module, "reverse", &reverse, &err));
    CHECK_OK(jt_module_kernel(module, "total", &total, &err));
    CHECK_OK(jt_module_kernel(module, "mistaken", &mistaken, &err));

    RUN(locals_and_shared_memory_outlast_a_barrier);
    RUN(shuffles_and_early_returns_give_a_sum);
    check_mistake(0, "barrier-divergence", "block (3, 0, 0)");
    check_mistake(1, "warp-mask", "lane 7, which never comes");
    check_mistake(2, "warp-mask", "lane 7, which its own mask");
    check_mistake(3, "kernel-fault", "block (3, 0, 0), thread (7, 0, 0)");
    if (check)
        check_mistake(4, "index-out-of-bounds", "block (3, 0, 0) wrote byte 8");

    jt_kernel_free(reverse);
    jt_kernel_free(total);
    jt_kernel_free(mistaken);
    jt_module_free(module);
    jt_runtime_free(runtime);
}

int main(void)
{
    CHECK(setenv("JITNEY_CPU_THREADS", "3", 1) == 0);
    check_source(NULL, false);
    check_source(NULL, true);
#ifdef SANITIZING_COMPILER
    /* Kernels must use the sanitizer library that is already in the process. */
    CHECK(setenv("CXX", SANITIZING_COMPILER, 1) == 0);
    check_source("-fsanitize=address", false);
    check_source("-fsanitize=address", true);
#endif
    return 0;
}
