/* Stream capture, graphs, and the user objects that they own. A graph's parent is the stream where
 * its capture began, for as long as that lasts. */
#include "state.h"

static _Thread_local unsigned capture_mode;

jt_cu_result forbid_in_capture(bool even_if_relaxed)
{
    jt_cu_result result = JT_CUDA_SUCCESS;
    EACH(graph, GRAPH)
    {
        if (graph->parent && (capture_mode != JT_CU_STREAM_CAPTURE_MODE_RELAXED ||
                              (even_if_relaxed && graph->parent->context == current()))) {
            graph->invalidated = true;
            result = refuse(JT_CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        }
    }
    return result;
}

/* The legacy stream cannot be used while a blocking stream of its context is being captured. */
object *blocking_capture(const object *stream)
{
    if (stream != stream->context->as_context.legacy)
        return NULL;
    EACH(other, STREAM)
    if (other->context == stream->context && other->blocking && other->capture)
        return other->capture;
    return NULL;
}

jt_cu_result cuThreadExchangeStreamCaptureMode(unsigned *mode)
{
    CALL(NEEDS_INIT);
    unsigned before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return JT_CUDA_SUCCESS;
}

#if STANDIN_RELEASE >= 11030
jt_cu_result cuStreamGetCaptureInfo_v2(jt_cu_stream handle, unsigned *status, uint64_t *id,
                                       jt_cu_graph *graph, const jt_cu_node **nodes,
                                       size_t *node_count)
{
    CALL(NEEDS_CONTEXT);
    const object *stream = find(handle, STREAM);
    if (!stream || id || nodes || node_count)
        return refuse(INVALID_VALUE);
    *status = stream->capture != NULL;
    *graph = (jt_cu_graph)stream->capture;
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuUserObjectCreate(jt_cu_object *out, void *user, void (*destructor)(void *),
                                unsigned references, unsigned flags)
{
    CALL(NEEDS_INIT);
    if (references != 1 || flags != JT_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        return refuse(INVALID_VALUE);
    object *made = make(USER_OBJECT, NULL, false);
    made->as_user_object.destroy = destructor;
    made->as_user_object.user = user;
    *out = (jt_cu_object)made;
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuGraphRetainUserObject(jt_cu_graph graph, jt_cu_object handle, unsigned references,
                                     unsigned flags)
{
    CALL(NEEDS_INIT);
    object *owned = find(handle, USER_OBJECT);
    if (!owned || !find(graph, GRAPH) || references != 1 || flags != JT_CU_GRAPH_USER_OBJECT_MOVE)
        return refuse(INVALID_VALUE);
    owned->parent = find(graph, GRAPH);
    return JT_CUDA_SUCCESS;
}
#endif

void standin_begin_capture(jt_cu_stream handle)
{
    LOCK();
    object *stream = checked(find(handle, STREAM));
    stream->capture = make(GRAPH, NULL, false);
    stream->capture->parent = stream;
}

static void destroy_graph(object *graph)
{
    EACH(owned, USER_OBJECT)
    if (owned->parent == graph)
        owned->as_user_object.destroy(owned->as_user_object.user);
    destroy(graph);
}

jt_cu_graph standin_end_capture(jt_cu_stream handle)
{
    LOCK();
    object *origin = checked(find(handle, STREAM)), *graph = checked(origin->capture);
    EACH(stream, STREAM)
    {
        if (stream->capture == graph) {
            graph->invalidated |= stream != origin && stream->unjoined;
            stream->capture = NULL;
            stream->unjoined = false;
        }
    }
    graph->parent = NULL;
    if (!graph->invalidated)
        return (jt_cu_graph)graph;
    destroy_graph(graph);
    return NULL;
}

void standin_replay(jt_cu_graph handle)
{
    LOCK();
    const object *graph = checked(find(handle, GRAPH));
    for (const operation *work = graph->first; work; work = work->next)
        perform(work);
}

void standin_destroy_graph(jt_cu_graph graph)
{
    LOCK();
    destroy_graph(checked(find(graph, GRAPH)));
}
