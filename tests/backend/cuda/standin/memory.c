/* Device and page-locked memory, copies and fills. */
#include "state.h"

object *allocate(object *context, size_t bytes, bool counted)
{
    object *memory = make(MEMORY, context, counted);
    void *data = NULL;
    if (posix_memalign(&data, 256, bytes) != 0)
        abort();
    memory->data = memset(data, 0xcd, bytes);
    memory->bytes = bytes;
    return memory;
}

static object *holder_of(jt_cu_address address)
{
    EACH(memory, MEMORY)
    if (address - (uintptr_t)memory->data < memory->bytes)
        return memory;
    return NULL;
}

static size_t bytes_in_use(int gpu)
{
    size_t bytes = 0;
    EACH(memory, MEMORY)
    if (memory->context->as_context.gpu == gpu && !memory->as_memory.pinned)
        bytes += memory->bytes;
    return bytes;
}

jt_cu_result cuMemAlloc_v2(jt_cu_address *out, size_t bytes)
{
    CALL(NEEDS_HEALTH);
    TRY(bytes ? forbid_in_capture(false) : refuse(INVALID_VALUE));
    if (bytes + bytes_in_use(current()->as_context.gpu) > driver.machine.memory_bytes)
        return JT_CUDA_ERROR_OUT_OF_MEMORY;
    *out = (uintptr_t)allocate(current(), bytes, true)->data;
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuMemHostAlloc(void **out, size_t bytes, unsigned flags)
{
    CALL(NEEDS_HEALTH);
    TRY(bytes && !flags ? forbid_in_capture(false) : refuse(INVALID_VALUE));
    object *memory = allocate(current(), bytes, true);
    memory->as_memory.pinned = true;
    *out = memory->data;
    return JT_CUDA_SUCCESS;
}

static jt_cu_result release(jt_cu_address address, bool pinned)
{
    object *memory = find_here(holder_of(address), MEMORY);
    if (!memory || (uintptr_t)memory->data != address || memory->as_memory.pinned != pinned ||
        !memory->counted)
        return refuse(INVALID_VALUE);
    TRY(forbid_in_capture(false));
    driver.record.waits++;
    run_context(current());
    destroy(memory);
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuMemFree_v2(jt_cu_address address)
{
    CALL(NEEDS_CONTEXT);
    return release(address, false);
}

jt_cu_result cuMemFreeHost(void *address)
{
    CALL(NEEDS_CONTEXT);
    return release((uintptr_t)address, true);
}

/* An unknown address is no error: it gets no context, the ordinal -2 and an empty range. */
jt_cu_result cuPointerGetAttributes(unsigned count, unsigned *which, void **out,
                                    jt_cu_address address)
{
    CALL(NEEDS_INIT);
    const object *memory = holder_of(address);
    for (unsigned i = 0; i < count; i++) {
        if (which[i] == JT_CU_POINTER_ATTRIBUTE_CONTEXT)
            *(void **)out[i] = memory ? memory->context : NULL;
        else if (which[i] == JT_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)out[i] = memory ? memory->context->as_context.gpu : -2;
        else if (which[i] == JT_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
            *(uintptr_t *)out[i] = memory ? (uintptr_t)memory->data : 0;
        else if (which[i] == JT_CU_POINTER_ATTRIBUTE_RANGE_SIZE)
            *(size_t *)out[i] = memory ? memory->bytes : 0;
        else
            return refuse(INVALID_VALUE);
    }
    return JT_CUDA_SUCCESS;
}

static bool overruns(jt_cu_address address, size_t bytes)
{
    const object *memory = holder_of(address);
    return memory && address + bytes > (uintptr_t)memory->data + memory->bytes;
}

/* A copy to pageable memory waits. One from it may wait too, and reads its source at once. */
jt_cu_result cuMemcpyAsync(jt_cu_address to, jt_cu_address from, size_t bytes, jt_cu_stream handle)
{
    CALL(NEEDS_HEALTH);
    object *stream;
    TRY(stream_for_work(handle, &stream));
    if (overruns(to, bytes) || overruns(from, bytes))
        return refuse(INVALID_VALUE);
    operation copy = {
        .what = COPY, .to = (void *)(uintptr_t)to, .from = (void *)(uintptr_t)from, .bytes = bytes};
    if (!holder_of(from) && !stream->capture)
        copy.from = copy.snapshot = memcpy(checked(malloc(bytes)), copy.from, bytes);
    enqueue(stream, copy);
    driver.record.waits += !stream->counted && (!holder_of(to) || !holder_of(from));
    if (!holder_of(to))
        run_until(stream, SIZE_MAX);
    return JT_CUDA_SUCCESS;
}

jt_cu_result cuMemsetD8Async(jt_cu_address to, unsigned char value, size_t bytes,
                             jt_cu_stream handle)
{
    CALL(NEEDS_HEALTH);
    object *stream;
    TRY(stream_for_work(handle, &stream));
    if (!holder_of(to) || overruns(to, bytes))
        return refuse(INVALID_VALUE);
    enqueue(stream,
            (operation){.what = FILL, .to = (void *)(uintptr_t)to, .value = value, .bytes = bytes});
    return JT_CUDA_SUCCESS;
}

void *standin_memory(jt_cu_context context, size_t bytes)
{
    LOCK();
    return allocate(checked(find(context, CONTEXT)), bytes, false)->data;
}

void standin_queue_copy(jt_cu_stream stream, void *to, const void *from, size_t bytes)
{
    LOCK();
    enqueue(checked(find(stream, STREAM)),
            (operation){.what = COPY, .to = to, .from = from, .bytes = bytes});
}
