#include "array/array.h"

#include <stdlib.h>

#include "array/placement.h"
#include "backend/work.h"

void jt_array_init(jt_array *array, jt_place place, jt_dtype dtype, int rank, const int64_t *shape)
{
    for (int axis = 0; axis < rank; axis++)
        array->shape[axis] = shape[axis];
    jt_strides_in_c_order(rank, array->shape, array->strides);
    array->view = jt_view_of(NULL, place, dtype, rank, array->shape);
    array->view.tensor.strides = array->strides;
}

static jt_status take_block(jt_device *device, size_t bytes, jt_block **block, jt_error **err)
{
    jt_scope scope;
    JT_TRY(jt_scope_enter((jt_site){device, NULL}, &scope, err));
    jt_status status = jt_pool_take(scope.context, bytes, false, block, err);
    jt_scope_leave(&scope);
    return status;
}

jt_status jt_array_create(jt_device *device, jt_dtype dtype, int rank, const int64_t *shape,
                          jt_array **out, jt_error **err)
{
    *out = NULL;
    size_t bytes;
    jt_view wanted =
        jt_view_of(&bytes, device->place, dtype, rank, shape); /* any address will do */
    JT_TRY(jt_view_bytes(&wanted, jt_subject_named("the new array"), &bytes, err));

    jt_array *array = calloc(1, sizeof *array);
    if (!array)
        return jt_no_memory(err);
    jt_array_init(array, device->place, dtype, rank, shape);
    jt_status status = bytes ? take_block(device, bytes, &array->block, err) : JT_OK;
    if (status != JT_OK) {
        free(array);
        return status;
    }
    array->view.tensor.data = array->block ? array->block->address : NULL;
    *out = array;
    return JT_OK;
}

void jt_array_free(jt_array *array, jt_stream stream)
{
    if (!array)
        return;
    if (array->give_back) {
        array->give_back(array);
        return;
    }
    if (array->block && atomic_load(&array->shared))
        jt_pool_abandon(array->block, stream);
    else if (array->block)
        jt_pool_free_on(array->block, stream);
    free(array);
}

const jt_view *jt_array_view(const jt_array *array)
{
    return &array->view;
}

void jt_array_share(jt_array *array)
{
    atomic_store(&array->shared, true);
}

static jt_status zero(jt_runtime *runtime, const jt_view *view, jt_work *work, jt_error **err)
{
    jt_subject subject = jt_subject_named("the array to clear");
    size_t bytes;
    jt_site site;
    JT_TRY(jt_view_bytes(view, subject, &bytes, err));
    if (view->read_only)
        return jt_fail(err, JT_CAUSE_ARGUMENT_READ_ONLY,
                       "the array to clear is read-only" JT_FIX "pass a writable one");
    if (!jt_view_is_contiguous(view))
        return jt_fail(err, JT_CAUSE_ARGUMENT_STRIDES,
                       "the array to clear is not contiguous" JT_FIX "copy zeros into it instead");
    JT_TRY(jt_site_of(runtime, view, subject, &site, err));
    JT_TRY(jt_work_begin(work, site, err));
    return bytes ? jt_work_zero(work, jt_view_address(view), bytes, err) : JT_OK;
}

jt_status jt_zero(jt_runtime *runtime, const jt_view *view, const jt_queue *queue, jt_error **err)
{
    jt_work work = jt_work_for(queue);
    return jt_work_end(&work, zero(runtime, view, &work, err), err);
}

jt_status jt_order(jt_runtime *runtime, const jt_view *view, const jt_queue *queue, jt_error **err)
{
    jt_work work = jt_work_for(queue);
    jt_site site;
    jt_status status = jt_site_of(runtime, view, jt_subject_named("the array"), &site, err);
    return jt_work_end(&work, status == JT_OK ? jt_work_begin(&work, site, err) : status, err);
}
