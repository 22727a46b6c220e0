/* Streams as queues of numbered operations, and events as places in them. */
#include "state.h"

static object *stream_of(jt_cu_stream handle)
{
    return handle ? find(handle, STREAM) : current()->as_context.legacy;
}

jt_cu_result stream_for_work(jt_cu_stream handle, object **out)
{
    object *stream = *out = find_here(stream_of(handle), STREAM);
    if (!stream)
        return refuse(JT_CUDA_ERROR_INVALID_HANDLE);
    object *graph = blocking_capture(stream);
    if (graph) {
        graph->invalidated = true;
        return refuse(JT_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    return stream->capture && stream->capture->invalidated ? refuse(CAPTURE_INVALIDATED)
                                                           : JT_CUDA_SUCCESS;
}

void enqueue(object *stream, operation work)
{
    object *queue = stream->capture ? stream->capture : stream;
    work.number = ++driver.serial;
    operation *added = memcpy(checked(malloc(sizeof work)), &work, sizeof work);
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    stream->unjoined = stream->capture != NULL;
}

void perform(const operation *work)
{
    switch (work->what) {
    case COPY:
        memcpy(work->to, work->from, work->bytes);
        break;
    case FILL:
        memset(work->to, work->value, work->bytes);
        break;
    case FOLLOW:
        if (find(work->other, STREAM))
            run_until(work->other, work->until);
        break;
    case LAUNCH:
        if (!find(work->other, FUNCTION))
            refuse(JT_CUDA_ERROR_INVALID_HANDLE);
        driver.record.kernels_run++;
        if (driver.kernel)
            driver.kernel(work->launch);
        break;
    }
}

static void drop_first(object *queue)
{
    operation *work = queue->first;
    queue->first = work->next;
    free(work->snapshot);
    free(work->launch);
    free(work);
}

void discard(object *queue)
{
    while (queue->first)
        drop_first(queue);
}

void run_until(object *stream, size_t number)
{
    for (; stream->first && stream->first->number <= number; drop_first(stream))
        perform(stream->first);
}

void run_context(const object *context)
{
    EACH(stream, STREAM)
    if (!context || stream->context == context)
        run_until(stream, SIZE_MAX);
}

jt_cu_result cuStreamCreate(jt_cu_stream *out, unsigned flags)
{
    CALL(NEEDS_HEALTH);
    object *stream = make(STREAM, current(), true);
    stream->blocking = !(flags & JT_CU_STREAM_NON_BLOCKING);
    *out = (jt_cu_stream)stream;
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuStreamDestroy_v2(jt_cu_stream handle)
{
    CALL(NEEDS_INIT);
    object *stream = find(handle, STREAM);
    if (!stream)
        return refuse(JT_CUDA_ERROR_INVALID_HANDLE);
    run_until(stream, SIZE_MAX);
    destroy(stream);
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuStreamSynchronize(jt_cu_stream handle)
{
    CALL(NEEDS_HEALTH);
    object *stream = stream_of(handle);
    if (!stream)
        return refuse(JT_CUDA_ERROR_INVALID_HANDLE);
    TRY(forbid_in_capture(stream->capture || blocking_capture(stream)));
    driver.record.waits += !stream->counted;
    run_until(stream, SIZE_MAX);
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuStreamIsCapturing(jt_cu_stream handle, unsigned *status)
{
    CALL(NEEDS_CONTEXT);
    const object *stream = stream_of(handle);
    if (!stream)
        return refuse(JT_CUDA_ERROR_INVALID_HANDLE);
    *status = !stream->capture ? 0 : stream->capture->invalidated ? 2 : 1;
    return blocking_capture(stream) ? JT_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : JT_CUDA_SUCCESS;
}

jt_cu_result cuStreamWaitEvent(jt_cu_stream handle, jt_cu_event event_handle, unsigned flags)
{
    CALL(NEEDS_HEALTH);
    object *stream, *event = find(event_handle, EVENT);
    if (!event || flags)
        return refuse(JT_CUDA_ERROR_INVALID_HANDLE);
    TRY(stream_for_work(handle, &stream));
    object *graph = event->as_event.graph, *source = event->as_event.stream;
    if (stream->capture && stream->capture != graph) {
        stream->capture->invalidated = true;
        return refuse(CAPTURE_ISOLATION);
    }
    if (graph && !handle)
        return refuse(JT_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (graph) {
        stream->capture = graph;
        stream->unjoined |= source->unjoined && source != graph->parent;
        source->unjoined = false;
    } else {
        enqueue(stream,
                (operation){.what = FOLLOW, .other = source, .until = event->as_event.until});
    }
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuEventCreate(jt_cu_event *out, unsigned flags)
{
    CALL(NEEDS_HEALTH);
    if (flags != JT_CU_EVENT_DISABLE_TIMING)
        return refuse(INVALID_VALUE);
    *out = (jt_cu_event)make(EVENT, current(), true);
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuEventDestroy_v2(jt_cu_event handle)
{
    CALL(NEEDS_INIT);
    if (!find(handle, EVENT))
        return refuse(JT_CUDA_ERROR_INVALID_HANDLE);
    destroy(find(handle, EVENT));
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuEventRecord(jt_cu_event handle, jt_cu_stream on)
{
    CALL(NEEDS_HEALTH);
    object *stream, *event = find_here(handle, EVENT);
    TRY(event ? stream_for_work(on, &stream) : refuse(JT_CUDA_ERROR_INVALID_HANDLE));
    event->as_event.stream = stream;
    event->as_event.graph = stream->capture;
    event->as_event.until = driver.serial;
    return JT_CUDA_SUCCESS;
}

static jt_cu_result reach(jt_cu_event handle, bool wait)
{
    const object *event = find(handle, EVENT);
    if (!event)
        return refuse(JT_CUDA_ERROR_INVALID_HANDLE);
    TRY(event->context->as_context.fault);
    TRY(event->as_event.graph ? refuse(CAPTURED_EVENT) : forbid_in_capture(false));
    object *stream = find(event->as_event.stream, STREAM);
    driver.record.waits += wait;
    if (stream && wait)
        run_until(stream, event->as_event.until);
    bool pending = stream && stream->first && stream->first->number <= event->as_event.until;
    return pending ? JT_CUDA_ERROR_NOT_READY : JT_CUDA_SUCCESS;
}

jt_cu_result cuEventQuery(jt_cu_event event)
{
    CALL(NEEDS_INIT);
    return reach(event, false);
}

jt_cu_result cuEventSynchronize(jt_cu_event event)
{
    CALL(NEEDS_INIT);
    return reach(event, true);
}

jt_cu_stream standin_stream(jt_cu_context context, bool blocking)
{
    LOCK();
    object *stream = make(STREAM, checked(find(context, CONTEXT)), false);
    stream->blocking = blocking;
    return (jt_cu_stream)stream;
}

void standin_complete(jt_cu_stream stream)
{
    LOCK();
    run_until(checked(find(stream, STREAM)), SIZE_MAX);
}

void standin_complete_all(void)
{
    LOCK();
    run_context(NULL);
}
