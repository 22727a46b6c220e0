/* Modules, their variables, and launches from several threads. */
#include <pthread.h>

#include "support/devices.h"

static const char source_text[] =
    "namespace model { __constant__ int weights[2][2] = {{1, 2}, {3, 4}}; }\n"
    "__device__ int total = 5;\n"
    "__global__ void bump() { atomicAdd(&total, model::weights[1][0]); }\n"
    "template <int N> __global__ void add() { atomicAdd(&total, N); }";

static jt_module *new_module(void)
{
    jt_source source = jt_source_text(source_text);
    jt_module *module;
    CHECK_OK(jt_module_create(runtime, &source, &module, &err));
    return module;
}

static jt_status run(jt_module *module, const char *name, jt_error **err)
{
    jt_kernel *kernel;
    jt_launch one = jt_grid(1, 1);
    one.device = device;
    jt_status status = jt_module_kernel(module, name, &kernel, err);
    if (status == JT_OK)
        status = jt_kernel_launch(kernel, &one, NULL, 0, NULL, err);
    jt_kernel_free(kernel);
    return status;
}

static jt_array *variable(jt_module *module, const char *name)
{
    jt_array *array;
    CHECK_OK(jt_module_variable(module, name, device, &array, &err));
    return array;
}

static int value_of(const jt_array *array)
{
    int value;
    download(&value, jt_array_view(array));
    return value;
}

static void variables_keep_their_values_through_a_late_instance(void)
{
    jt_module *module = new_module(), *twin = new_module();
    CHECK_OK(run(module, "bump", &err));
    jt_array *total = variable(module, "total"), *weights = variable(module, "model::weights");
    CHECK_INT(value_of(total), 8);
    jt_view fresh = jt_view_of((int[]){0, 0, 100, 0}, jt_host(), I32, SHAPE(2, 2));
    CHECK_OK(jt_copy(runtime, jt_array_view(weights), &fresh, NULL, &err));
    CHECK_OK(run(module, "add<1000>", &err));
    CHECK_OK(run(module, "bump", &err));
    CHECK_OK(run(twin, "bump", &err));
    jt_module_free(module);
    jt_module_free(twin);
    CHECK_INT(value_of(total), 1108);
    jt_array_free(total, NULL);
    jt_array_free(weights, NULL);
}

static void a_shared_variable_pins_its_module(void)
{
    jt_module *module = new_module();
    CHECK_OK(run(module, "bump", &err));
    jt_array *total = variable(module, "total");
    jt_array_share(total);
    CHECK_FAILS(run(module, "add<1000>", &err), "module-pinned", "add<1000>");
    CHECK_OK(run(module, "bump", &err));
    CHECK_INT(value_of(total), 11);
    jt_array_free(total, NULL);
    jt_module_free(module);
}

static void a_wrong_name_spoils_no_other(void)
{
    jt_module *module = new_module();
    jt_array *array;
    CHECK_FAILS(run(module, "bumb", &err), "kernel-not-found", "bump");
    CHECK_FAILS(jt_module_variable(module, "weights", device, &array, &err), "variable-not-found",
                "namespace");
    CHECK_OK(run(module, "bump", &err));
    jt_module_free(module);
}

enum {
    THREADS = 4,
    LAUNCHES = 100
};

static void *bump_and_add(void *module)
{
    for (int i = 0; i < LAUNCHES; i++)
        CHECK_OK(run(module, i == LAUNCHES / 2 ? "add<1000>" : "bump", &err));
    return NULL;
}

static void no_launch_is_lost_while_threads_move_the_module(void)
{
    jt_module *module = new_module();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_INT(pthread_create(&threads[i], NULL, bump_and_add, module), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    jt_array *total = variable(module, "total");
    CHECK_INT(value_of(total), 5 + THREADS * (3 * (LAUNCHES - 1) + 1000));
    jt_array_free(total, NULL);
    jt_module_free(module);
}

enum {
    ELEMENTS = 20000
};

typedef struct worker {
    pthread_t thread;
    jt_kernel *kernel;
    jt_view counts;
} worker;

static void *count_up(void *user)
{
    worker *self = user;
    for (int i = 0; i < LAUNCHES; i++)
        CHECK_OK(LAUNCH(self->kernel, ELEMENTS, jt_arg_view(&self->counts)));
    return NULL;
}

static void threads_share_a_kernel_from_its_first_launch(void)
{
    jt_kernel *kernel = kernel_from("__global__ void count(jt::array<int, 1> a) {\n"
                                    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                    "    if (i < a.size()) a(i) += i;\n"
                                    "}",
                                    NULL);
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.kernel = kernel, .counts = upload(NULL, I32, SHAPE(ELEMENTS))};
        CHECK_INT(pthread_create(&workers[i].thread, NULL, count_up, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        static int seen[ELEMENTS];
        pthread_join(workers[i].thread, NULL);
        download(seen, &workers[i].counts);
        for (int k = 0; k < ELEMENTS; k++)
            CHECK_INT(seen[k], k * LAUNCHES);
    }
}

static void tests(void)
{
    RUN(variables_keep_their_values_through_a_late_instance);
    RUN(a_shared_variable_pins_its_module);
    RUN(a_wrong_name_spoils_no_other);
    RUN(no_launch_is_lost_while_threads_move_the_module);
    RUN(threads_share_a_kernel_from_its_first_launch);
}

int main(void)
{
    on_every_device(tests);
}
