/* Structs that begin with their size: too small is refused, and a later, larger one is taken. */
#include "support/devices.h"

static void a_runtime_checks_its_options(void)
{
    jt_runtime *made;
    jt_allocator allocator = {0};
    struct {
        jt_runtime_options options;
        void *added_later;
    } newer = {0};
    CHECK_FAILS(jt_runtime_create(&newer.options, &made, &err), "option-invalid",
                "sizeof(jt_runtime_options)");
    CHECK(!made);
    newer.options.size = sizeof newer;
    CHECK_OK(jt_runtime_create(&newer.options, &made, &err));
    jt_runtime_free(made);
    newer.options.allocator = &allocator;
    CHECK_FAILS(jt_runtime_create(&newer.options, &made, &err), "option-invalid",
                "sizeof(jt_allocator)");
    allocator.size = sizeof allocator;
    CHECK_FAILS(jt_runtime_create(&newer.options, &made, &err), "option-invalid", "release");
}

static void sources_and_launches_are_checked(void)
{
    jt_source source = jt_source_text("__global__ void lone(int) {}");
    jt_kernel *kernel;
    jt_module *module;
    source.size--;
    CHECK_FAILS(jt_kernel_create(runtime, &source, NULL, &kernel, &err), "option-invalid",
                "jt_source");
    CHECK_FAILS(jt_module_create(runtime, &source, &module, &err), "option-invalid", "jt_source");
    CHECK(!kernel && !module);
    jt_launch launch = forall_here(1);
    launch.size = 0;
    CHECK_FAILS(
        jt_kernel_launch(kernel_from(source.text, NULL), &launch, ARGS(jt_arg_int(1)), NULL, &err),
        "option-invalid", "jt_launch");
}

static void every_call_checks_its_queue(void)
{
    jt_queue queue = {0};
    jt_view x = upload(NULL, I32, SHAPE(2)), empty = upload(NULL, I32, SHAPE(0));
    jt_kernel *kernel = kernel_from("__global__ void lone(int) {}", NULL);
    jt_launch launch = forall_here(1);
    jt_ragged *ragged;
    jt_piece piece;
#define REFUSED(call) CHECK_FAILS(call, "option-invalid", "sizeof(jt_queue)")
    REFUSED(jt_kernel_launch(kernel, &launch, ARGS(jt_arg_int(1)), &queue, &err));
    REFUSED(jt_zero(runtime, &x, &queue, &err));
    REFUSED(jt_order(runtime, &x, &queue, &err));
    REFUSED(jt_copy(runtime, &x, &x, &queue, &err));
    REFUSED(jt_ragged_from_offsets(runtime, &x, &x, &queue, &ragged, &err));
    REFUSED(jt_copy(runtime, &empty, &empty, &queue, &err));
    REFUSED(jt_synchronize(runtime, device, &queue, &err));
    CHECK_OK(jt_ragged_from_views(runtime, &x, 1, &ragged, &err));
    REFUSED(jt_ragged_piece(ragged, 0, &queue, &piece, &err));
    jt_ragged_free(ragged);
#undef REFUSED
}

static void tests(void)
{
    RUN(sources_and_launches_are_checked);
    RUN(every_call_checks_its_queue);
}

int main(void)
{
    RUN(a_runtime_checks_its_options);
    on_every_device(tests);
}
