/* A driver that fails at any point gives an error or the right result, and nothing leaks. */
#include "backend/cuda/lists.h"
#include "base/error.h"

typedef struct job {
    jt_kernel *pieces;
    jt_array *arrays[2];
    jt_ragged *ragged;
    jt_queue queue;
    int queued, done;
} job;

static const jt_queue *next_queue(job *self)
{
    self->queued++;
    return &self->queue;
}

static jt_status move_data(job *self, jt_error **err)
{
    unsigned char sent[2][64], back[64];
    random_fill(sent, sizeof sent);
    JT_TRY(jt_device_get(runtime, "cuda", &device, err));
    for (int i = 0; i < 2; i++) {
        jt_view source = jt_view_of(sent[i], jt_host(), U8, SHAPE(64));
        JT_TRY(jt_array_create(device, U8, SHAPE(64), &self->arrays[i], err));
        JT_TRY(jt_zero(runtime, jt_array_view(self->arrays[i]), next_queue(self), err));
        JT_TRY(jt_copy(runtime, jt_array_view(self->arrays[i]), &source, next_queue(self), err));
    }
    for (int i = 0; i < 2; i++) {
        jt_view target = jt_view_of(back, jt_host(), U8, SHAPE(64));
        JT_TRY(jt_copy(runtime, &target, jt_array_view(self->arrays[i]), next_queue(self), err));
        if (memcmp(back, sent[i], sizeof back) != 0)
            FAIL("wrong data and no error after a failure of %s", standin_seen()->injected);
    }
    return JT_OK;
}

static jt_status launch_lists(job *self, jt_error **err)
{
    JT_TRY(launch_one(self->pieces, list_arg(0), next_queue(self), err));
    JT_TRY(jt_ragged_from_views(runtime, lists[1].views, PIECES, &self->ragged, err));
    JT_TRY(launch_one(self->pieces, jt_arg_ragged(self->ragged), next_queue(self), err));
    JT_TRY(jt_synchronize(runtime, NULL, NULL, err));
    CHECK_INT(standin_seen()->kernels_run, 2);
    return JT_OK;
}

/* Nothing can be done when one of these fails, beyond going on. */
static bool gives_back(const char *function)
{
    static const char *const words[] = {"Pop", "Free", "Destroy", "Unload", "Release", "Exchange"};
    for (size_t i = 0; function && i < COUNT(words); i++)
        if (strstr(function, words[i]))
            return true;
    return false;
}

/* False once there is no nth call. */
static bool survives_failure(jt_status (*work)(job *, jt_error **), size_t nth)
{
    start();
    expect_lists(2);
    jt_stream other = standin_stream(standin_primary(0), false);
    job self = {.pieces = new_kernel(PIECES_SOURCE)};
    self.queue = counting_queue(standin_stream(standin_primary(0), false), &self.done);
    self.queue.others = &other;
    self.queue.other_count = 1;
    standin_set_current(standin_primary(1));
    standin_fail(NULL, nth, STANDIN_ERROR_UNKNOWN);

    jt_error *error = NULL;
    jt_status status = work(&self, &error);
    CHECK((status == JT_OK) == !error);
    if (error && !(strstr(jt_error_message(error), "999") && jt_error_fix(error) &&
                   jt_error_status(error) == status))
        FAIL("call %zu, to %s, gave: %s", nth, standin_seen()->injected, jt_error_message(error));
    jt_error_free(error);
    const char *failed = standin_seen()->injected;
    standin_fail(NULL, 0, JT_CUDA_SUCCESS);

    for (int i = 0; i < 2; i++)
        jt_array_free(self.arrays[i], self.queue.stream);
    jt_ragged_free(self.ragged);
    jt_kernel_free(self.pieces);
    jt_runtime_free(runtime);
    CHECK_INT(self.done, self.queued);
    if (!gives_back(failed) && (standin_held() || standin_seen()->refusals ||
                                !standin_current_is_only(standin_primary(1))))
        FAIL("after call %zu, to %s: %zu objects held, %zu calls refused, or the context changed",
             nth, failed ? failed : "nothing", standin_held(), standin_seen()->refusals);
    cuThreadExchangeStreamCaptureMode(&(unsigned){0});
    return failed != NULL;
}

static void fail_each_call_of(jt_status (*work)(job *, jt_error **))
{
    size_t nth = 1;
    while (survives_failure(work, nth))
        nth++;
    CHECK(nth > 50);
}

static void each_call_of_a_transfer_may_fail(void)
{
    fail_each_call_of(move_data);
}

static void each_call_of_a_launch_may_fail(void)
{
    fail_each_call_of(launch_lists);
}

static void a_failed_launch_has_its_cause_and_can_be_repeated(void)
{
    static const struct {
        const char *function;
        jt_cu_result result;
        const char *cause;
    } cases[] = {
        {"cuDevicePrimaryCtxRetain", JT_CUDA_ERROR_DEVICE_UNAVAILABLE, "driver-failed"},
        {"cuModuleLoadData", JT_CUDA_ERROR_OUT_OF_MEMORY, "device-out-of-memory"},
        {"cuModuleLoadData", JT_CUDA_ERROR_INVALID_IMAGE, "driver-too-old"},
        {"cuModuleLoadData", JT_CUDA_ERROR_NO_BINARY_FOR_GPU, "no-kernel-image"},
        {"cuModuleGetFunction", STANDIN_ERROR_UNKNOWN, "device-failed"},
        {"cuLaunchKernel", JT_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "launch-shape"},
        {"cuLaunchKernel", JT_CUDA_ERROR_ASSERT, "kernel-fault"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start();
        jt_kernel *lone = new_kernel("__global__ void lone(int) {}");
        standin_fail(cases[i].function, 1, cases[i].result);
        CHECK_FAILS(launch_one(lone, jt_arg_int(1), NULL, &err), cases[i].cause, "CUDA failed");
        CHECK_OK(launch_one(lone, jt_arg_int(1), NULL, &err));
        jt_kernel_free(lone);
        finish();
        CHECK_INT(standin_seen()->kernels_run, 1);
    }
}

static void a_fault_sticks_to_its_gpu(void)
{
    start();
    jt_kernel *pair = new_kernel(PAIR_SOURCE);
    float back[FLOATS];
    jt_view x = floats_in(standin_primary(0), 0), healthy = floats_in(standin_primary(1), 1);
    jt_view host = jt_view_of(back, jt_host(), F32, SHAPE(FLOATS));
    int done = 0;
    jt_queue queue = counting_queue(NULL, &done);
    CHECK_OK(launch_pair(pair, &x, &x, &queue, &err));
    standin_fault(standin_primary(0), JT_CUDA_ERROR_ILLEGAL_ADDRESS);

    jt_array *array;
    CHECK_FAILS(jt_synchronize(runtime, NULL, NULL, &err), "kernel-fault", "restarted");
    CHECK_FAILS(launch_pair(pair, &x, &x, &queue, &err), "kernel-fault", "JITNEY_CHECK");
    CHECK_FAILS(jt_copy(runtime, &host, &x, NULL, &err), "kernel-fault", "700");
    CHECK_FAILS(jt_array_create(gpu(0), F32, SHAPE(8), &array, &err), "kernel-fault", "700");
    CHECK_OK(launch_pair(pair, &healthy, &healthy, NULL, &err));
    jt_kernel_free(pair);
    finish();
    CHECK_INT(done, 2);
}

int main(void)
{
    RUN(each_call_of_a_transfer_may_fail);
    skip_without_nvrtc();
    RUN(each_call_of_a_launch_may_fail);
    RUN(a_failed_launch_has_its_cause_and_can_be_repeated);
    RUN(a_fault_sticks_to_its_gpu);
}
