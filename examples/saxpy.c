/* y += a * x from C, on the GPU if there is one and else on the CPU. */
#include <stdio.h>
#include <stdlib.h>

#include <jitney/jitney.h>

static const char source_text[] =
    "__global__ void saxpy(float a, const float *x, float *y, long n) {\n"
    "    long i = blockIdx.x * (long)blockDim.x + threadIdx.x;\n"
    "    if (i < n) y[i] += a * x[i];\n"
    "}\n";

enum {
    COUNT = 1000
};

static void check(jt_status status, jt_error **err)
{
    if (status == JT_OK)
        return;
    fprintf(stderr, "%s: %s\n", jt_error_cause(*err), jt_error_message(*err));
    if (jt_error_fix(*err))
        fprintf(stderr, "fix: %s\n", jt_error_fix(*err));
    exit(EXIT_FAILURE);
}

int main(void)
{
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
    const int64_t n = COUNT;
    const jt_dtype float32 = jt_dtype_of(JT_FLOAT, 32);
    jt_view host_x = jt_view_of(x, jt_host(), float32, 1, &n);
    jt_view host_y = jt_view_of(y, jt_host(), float32, 1, &n);

    jt_error *err = NULL;
    jt_runtime *runtime;
    jt_device *device;
    jt_kernel *saxpy;
    jt_source source = jt_source_text(source_text);
    check(jt_runtime_create(NULL, &runtime, &err), &err);
    check(jt_device_get(runtime, NULL, &device, &err), &err);
    check(jt_kernel_create(runtime, &source, NULL, &saxpy, &err), &err);

    jt_queue queue = jt_queue_on(NULL); /* or a stream of your own */
    jt_array *device_x, *device_y;
    check(jt_array_create(device, float32, 1, &n, &device_x, &err), &err);
    check(jt_array_create(device, float32, 1, &n, &device_y, &err), &err);
    check(jt_copy(runtime, jt_array_view(device_x), &host_x, &queue, &err), &err);
    check(jt_copy(runtime, jt_array_view(device_y), &host_y, &queue, &err), &err);

    jt_launch launch = jt_forall(n);
    jt_arg args[] = {jt_arg_float(2.0), jt_arg_array(device_x), jt_arg_array(device_y),
                     jt_arg_int(n)};
    check(jt_kernel_launch(saxpy, &launch, args, 4, &queue, &err), &err);
    check(jt_copy(runtime, &host_y, jt_array_view(device_y), &queue, &err), &err);

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += y[i] != 2 * x[i] + 1;
    printf("saxpy on %s (%s): %d of %d right\n", jt_device_name(device), jt_device_model(device),
           COUNT - wrong, COUNT);

    jt_array_free(device_x, queue.stream);
    jt_array_free(device_y, queue.stream);
    jt_kernel_free(saxpy);
    jt_runtime_free(runtime);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
