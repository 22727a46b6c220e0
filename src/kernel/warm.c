#include "kernel/warm.h"

#include "array/placement.h"
#include "kernel/arguments.h"
#include "kernel/geometry.h"

enum {
    MOST_ARGUMENTS = 32
};

static bool is_at(jt_place place, const jt_device *device)
{
    return memcmp(&place, &device->place, sizeof place) == 0;
}

/* Every value that it accepts fits in a word. Gives the first array's address, or 0. */
static uint64_t fill_words(const jt_signature *signature, const jt_device *device,
                           const jt_arg *args, uint64_t *words, void **values)
{
    uint64_t first = 0;
    for (size_t i = 0; i < signature->count; i++) {
        const jt_arg *arg = &args[i];
        bool is_view = arg->kind == JT_ARG_VIEW, is_array = is_view || arg->kind == JT_ARG_POINTER;
        if (is_array &&
            (!is_at(is_view ? arg->as.view->tensor.place : arg->as.pointer.place, device) ||
             (is_view && jt_view_size(arg->as.view) <= 0)))
            return 0;
        if (!jt_fill_exact(&signature->parameters[i], arg, values[i] = &words[i]))
            return 0;
        first = first || !is_array ? first : words[i];
    }
    return first;
}

static bool is_plain(const jt_queue *queue)
{
    return !queue || (queue->size >= sizeof *queue && !queue->other_count && !queue->done);
}

bool jt_launch_warm(jt_kernel *kernel, const jt_launch *launch, const jt_arg *args, size_t count,
                    const jt_queue *queue, jt_status *status, jt_error **err)
{
    const jt_binding *binding = atomic_load_explicit(&kernel->bindings, memory_order_acquire);
    if (!binding || count != binding->signature->count || count > MOST_ARGUMENTS ||
        kernel->module->is_shared || kernel->module->source.checks_indices ||
        launch->size < sizeof *launch || !is_plain(queue))
        return false;
    jt_context *context = binding->context;
    jt_device *device = context->device;
    const jt_streams *streams = device->backend->streams;
    if (!streams || atomic_load_explicit(&context->holds.waiting, memory_order_relaxed))
        return false;

    uint64_t words[MOST_ARGUMENTS];
    void *values[MOST_ARGUMENTS];
    jt_dispatch dispatch;
    dispatch.arguments = values;
    uint64_t first = fill_words(binding->signature, device, args, words, values);
    jt_entry entry;
    if (!first || !jt_page_is_own(device, first) ||
        jt_geometry_resolve(launch, binding, &dispatch, NULL) != JT_OK ||
        jt_dispatch_is_empty(&dispatch) ||
        streams->enter(device->driver, device->place.index, NULL, &entry, NULL) != JT_OK)
        return false;

    jt_stream stream = queue ? queue->stream : NULL;
    jt_capture capture = JT_CAPTURE_NONE;
    bool ordinary =
        entry.context == context->native && entry.id == context->id &&
        (!stream || (streams->capture(device->driver, stream, &capture, NULL) == JT_OK &&
                     capture == JT_CAPTURE_NONE));
    if (ordinary)
        *status = device->backend->launch(device->driver, binding->function.handle, &dispatch,
                                          stream, err);
    if (entry.switched)
        streams->leave(device->driver, &entry);
    return ordinary;
}
