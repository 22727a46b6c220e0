#include "support/devices.h"

#include <inttypes.h>
#include <sys/random.h>

jt_runtime *runtime;
jt_device *device;

static jt_array *arrays[4096];
static jt_kernel *kernels[64];
static size_t array_count, kernel_count;

void on_every_device(void (*tests)(void))
{
    CHECK_OK(jt_runtime_create(NULL, &runtime, &err));
    for (size_t index = 0;; index++) {
        CHECK_OK(jt_device_at(runtime, index, &device, &err));
        if (!device)
            break;
        printf("on %s\n", jt_device_name(device));
        tests();
        while (array_count)
            jt_array_free(arrays[--array_count], NULL);
        while (kernel_count)
            jt_kernel_free(kernels[--kernel_count]);
    }
    jt_runtime_free(runtime);
}

/* SplitMix64. */
uint64_t random_bits(void)
{
    static uint64_t state;
    static bool seeded;
    if (!seeded) {
        const char *chosen = getenv("JITNEY_TEST_SEED");
        uint32_t fresh;
        CHECK(getrandom(&fresh, sizeof fresh, 0) == sizeof fresh);
        state = chosen ? strtoull(chosen, NULL, 10) : fresh;
        seeded = true;
        fprintf(stderr, "repeat with JITNEY_TEST_SEED=%" PRIu64 "\n", state);
    }
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int64_t random_below(int64_t limit)
{
    return (int64_t)(random_bits() % (uint64_t)limit);
}

void random_fill(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_bits();
}

jt_launch forall_here(int64_t threads)
{
    jt_launch launch = jt_forall(threads);
    launch.device = device;
    return launch;
}

jt_kernel *kernel_from(const char *text, const char *name)
{
    jt_source source = jt_source_text(text);
    CHECK(kernel_count < COUNT(kernels));
    CHECK_OK(jt_kernel_create(runtime, &source, name, &kernels[kernel_count], &err));
    return kernels[kernel_count++];
}

jt_view upload(const void *contents, jt_dtype dtype, int rank, const int64_t *shape)
{
    CHECK(array_count < COUNT(arrays));
    CHECK_OK(jt_array_create(device, dtype, rank, shape, &arrays[array_count], &err));
    const jt_view *view = jt_array_view(arrays[array_count++]);
    jt_view source = jt_view_of((void *)contents, jt_host(), dtype, rank, shape);
    CHECK_OK(contents ? jt_copy(runtime, view, &source, NULL, &err)
                      : jt_zero(runtime, view, NULL, &err));
    return *view;
}

void download(void *to, const jt_view *from)
{
    jt_view target =
        jt_view_of(to, jt_host(), from->tensor.dtype, from->tensor.rank, from->tensor.shape);
    CHECK_OK(jt_copy(runtime, &target, from, NULL, &err));
}
