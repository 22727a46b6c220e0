/* One kernel launched from C: through jitney, and through the driver with no checks at all.
 * The caller has made the GPU's context current. Each function returns 0, or -1 on failure. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include <jitney/jitney.h>

#define EXPORT __attribute__((visibility("default")))

static struct {
    int (*load)(void **, const void *);
    int (*find)(void **, void *, const char *);
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
} driver;

static jt_kernel *kernel;
static void *function;

static int report(jt_error *err)
{
    fprintf(stderr, "%s\n", jt_error_message(err));
    jt_error_free(err);
    return -1;
}

static bool bind(void *library, const char *name, void *pointer)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

/* `text` has an extern "C" kernel axpy(float, const float*, const float*, float*, int). */
EXPORT int prepare(const char *text, const char *const *search_dirs, size_t search_dir_count)
{
    jt_runtime_options options = {
        .size = sizeof options, .search_dirs = search_dirs, .search_dir_count = search_dir_count};
    jt_source source = jt_source_text(text);
    jt_error *err;
    jt_runtime *runtime;
    jt_device *device;
    const void *cubin;
    size_t size;
    if (jt_runtime_create(&options, &runtime, &err) ||
        jt_device_get(runtime, "cuda", &device, &err) ||
        jt_kernel_create(runtime, &source, NULL, &kernel, &err) ||
        jt_kernel_compile(kernel, jt_device_arch(device), &cubin, &size, NULL, &err))
        return report(err);

    void *library = dlopen("libcuda.so.1", RTLD_NOW), *module;
    return bind(library, "cuModuleLoadData", &driver.load) &&
                   bind(library, "cuModuleGetFunction", &driver.find) &&
                   bind(library, "cuLaunchKernel", &driver.launch) &&
                   driver.load(&module, cubin) == 0 && driver.find(&function, module, "axpy") == 0
               ? 0
               : -1;
}

EXPORT int launch_bare(long calls, float *x, float *y, float *z, int n)
{
    for (long i = 0; i < calls; i++) {
        float a = 2;
        void *args[] = {&a, &x, &y, &z, &n};
        if (driver.launch(function, 1, 1, 1, (unsigned)n, 1, 1, 0, NULL, args, NULL) != 0)
            return -1;
    }
    return 0;
}

EXPORT int launch_checked(long calls, float *x, float *y, float *z, int n)
{
    const jt_place place = {JT_MEMORY_CUDA, 0};
    const jt_dtype float32 = jt_dtype_of(JT_FLOAT, 32);
    const int64_t shape = n;
    for (long i = 0; i < calls; i++) {
        jt_view views[] = {jt_view_of(x, place, float32, 1, &shape),
                           jt_view_of(y, place, float32, 1, &shape),
                           jt_view_of(z, place, float32, 1, &shape)};
        jt_arg args[] = {jt_arg_float(2), jt_arg_view(&views[0]), jt_arg_view(&views[1]),
                         jt_arg_view(&views[2]), jt_arg_int(n)};
        jt_launch launch = jt_grid(1, n);
        jt_queue queue = jt_queue_on(NULL);
        jt_error *err;
        if (jt_kernel_launch(kernel, &launch, args, 5, &queue, &err) != JT_OK)
            return report(err);
    }
    return 0;
}
