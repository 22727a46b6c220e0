/* Parameters that refer to memory: pointers, jt::array and jt::ragged. */
#include "kernel/arguments.h"

#include <string.h>

#include "array/ragged.h"

static const char *kind_name(const jt_arg *arg)
{
    static const char *const names[] = {
        [JT_ARG_NULL] = "None",
        [JT_ARG_BOOL] = "a bool",
        [JT_ARG_INT] = "an integer",
        [JT_ARG_UINT] = "an integer",
        [JT_ARG_WIDE_INT] = "an integer",
        [JT_ARG_FLOAT] = "a float",
        [JT_ARG_COMPLEX] = "a complex number",
        [JT_ARG_STRUCT] = "a struct",
        [JT_ARG_POINTER] = "a pointer",
        [JT_ARG_VIEW] = "an array",
        [JT_ARG_LIST] = "a list",
        [JT_ARG_RAGGED] = "a ragged array",
    };
    return (size_t)arg->kind < JT_COUNT(names) ? names[arg->kind] : "of no known kind";
}

static const char *wanted(const jt_parameter *parameter, const jt_arg *arg)
{
    const jt_element *element = &parameter->element;
    bool is_list = arg->kind == JT_ARG_LIST || arg->kind == JT_ARG_RAGGED;
    if (parameter->form == JT_FORM_RAGGED)
        return "pass a list or tuple of arrays, or a jitney.Ragged";
    if (parameter->form != JT_FORM_VALUE)
        return is_list ? "pass one array, or declare the parameter as jt::ragged<T, N>"
               : arg->kind == JT_ARG_NULL
                   ? "pass an array; only a pointer parameter takes None"
                   : "pass an array; jitney.from_pointer wraps a raw address";
    if (element->kind == JT_KIND_STRUCT)
        return "pass a structured scalar of that size";
    if (element->lanes > 1)
        return "pass a structured scalar of that size, or a NumPy array with one element for each "
               "lane";
    if (arg->kind == JT_ARG_VIEW)
        return "pass a number; x.item() reads one from an array";
    if (element->kind == JT_KIND_BOOL)
        return "pass True or False";
    if (element->kind == JT_KIND_INT || element->kind == JT_KIND_UINT)
        return "pass an integer; convert with int() if dropping the fraction is meant";
    return element->kind == JT_KIND_COMPLEX ? "pass a number" : "pass a real number";
}

jt_status jt_slot_mismatch(const jt_slot *slot, const jt_arg *arg, jt_error **err)
{
    return jt_fail(err, JT_CAUSE_ARGUMENT_TYPE, "argument %zu is %s" JT_TAKES JT_FIX "%s",
                   slot->index + 1, kind_name(arg), JT_TAKEN(slot), wanted(slot->parameter, arg));
}

/* How many of an array's elements make one of the kernel's: 0 if its type will not do. */
static uint32_t elements_per_item(const jt_element *element, jt_dtype dtype)
{
    if (jt_dtype_equal(dtype, element->dtype))
        return element->lanes;
    switch (element->kind) {
    case JT_KIND_VOID:
        return 1;
    case JT_KIND_STRUCT:
        return dtype.code == JT_STRUCT && element->size == 0; /* incomplete, so of any size */
    case JT_KIND_ADDRESS:
        return jt_dtype_equal(dtype, jt_dtype_of(JT_INT, 64));
    default:
        /* PyCUDA's vector types are structured, and cuComplex is float2. */
        return element->lanes > 1 && jt_dtype_size(dtype) == element->size &&
               (dtype.code == JT_STRUCT || (dtype.code == JT_COMPLEX &&
                                            element->kind == JT_KIND_FLOAT && element->lanes == 2));
    }
}

static jt_status wrong_dtype(const jt_slot *slot, jt_subject subject, jt_dtype dtype,
                             jt_error **err)
{
    const jt_element *element = &slot->parameter->element;
    jt_label name = jt_subject_label(subject), came = jt_dtype_label(dtype);
    if (element->kind == JT_KIND_STRUCT)
        return jt_fail(err, JT_CAUSE_ARGUMENT_DTYPE,
                       "%s is %s" JT_TAKES JT_FIX "pass a structured array whose dtype matches the "
                       "struct, padding included; align=True gives NumPy C's padding",
                       name.text, came.text, JT_TAKEN(slot));
    if (jt_dtype_equal(dtype, element->dtype))
        return jt_fail(err, JT_CAUSE_ARGUMENT_DTYPE,
                       "%s is %s" JT_TAKES JT_FIX
                       "declare jt::ragged of the plain type, with one more axis, or view the "
                       "pieces as structured arrays",
                       name.text, came.text, JT_TAKEN(slot));
    return jt_fail(err, JT_CAUSE_ARGUMENT_DTYPE,
                   "%s is %s" JT_TAKES " (%s)" JT_FIX "convert the array to %s", name.text,
                   came.text, JT_TAKEN(slot), jt_dtype_label(element->dtype).text,
                   jt_dtype_label(element->dtype).text);
}

static jt_status wrong_rank(const jt_slot *slot, jt_subject subject, int rank, jt_error **err)
{
    return jt_fail(err, JT_CAUSE_ARGUMENT_RANK,
                   "%s has rank %d" JT_TAKES JT_FIX
                   "reshape it to rank %d, or change the parameter",
                   jt_subject_label(subject).text, rank, JT_TAKEN(slot), slot->parameter->rank);
}

static jt_status read_only(const jt_slot *slot, jt_subject subject, jt_error **err)
{
    return jt_fail(err, JT_CAUSE_ARGUMENT_READ_ONLY,
                   "%s is read-only" JT_TAKES ", which can write" JT_FIX
                   "make the parameter const, or pass a writable copy",
                   jt_subject_label(subject).text, JT_TAKEN(slot));
}

static jt_status misaligned(const jt_slot *slot, jt_subject subject, uintptr_t address,
                            jt_error **err)
{
    return jt_fail(err, JT_CAUSE_ARGUMENT_ALIGNMENT,
                   "%s is aligned to %zu bytes" JT_TAKES ", which needs %u" JT_FIX
                   "pass a copy of it",
                   jt_subject_label(subject).text, (size_t)(address & -address), JT_TAKEN(slot),
                   slot->parameter->element.alignment);
}

static bool is_empty(const jt_view *view)
{
    return jt_view_size(view) == 0;
}

static inline jt_status check_access(const jt_slot *slot, jt_subject subject, const jt_view *view,
                                     jt_error **err)
{
    const jt_element *element = &slot->parameter->element;
    uintptr_t address = (uintptr_t)jt_view_address(view);
    if (view->read_only && !element->is_const)
        return read_only(slot, subject, err);
    if (address & (element->alignment - 1) && !is_empty(view))
        return misaligned(slot, subject, address, err);
    return JT_OK;
}

static jt_status wrong_last_axis(const jt_slot *slot, const jt_tensor *tensor, jt_error **err)
{
    return jt_fail(err, JT_CAUSE_ARGUMENT_SHAPE,
                   "argument %zu has the shape %s" JT_TAKES JT_FIX
                   "make its last axis a multiple of %u",
                   slot->index + 1, jt_extents_label(tensor->rank, tensor->shape).text,
                   JT_TAKEN(slot), slot->parameter->element.lanes);
}

static jt_status wrong_strides(const jt_slot *slot, const jt_view *view, const char *fix,
                               jt_error **err)
{
    const jt_tensor *tensor = &view->tensor;
    int64_t buffer[JT_MAX_RANK];
    return jt_fail(
        err, JT_CAUSE_ARGUMENT_STRIDES,
        "argument %zu is not C-contiguous: its shape is %s and its strides are %s elements" JT_TAKES
            JT_FIX "%s",
        slot->index + 1, jt_extents_label(tensor->rank, tensor->shape).text,
        jt_extents_label(tensor->rank, jt_view_strides(view, buffer)).text, JT_TAKEN(slot), fix);
}

static jt_status fill_pointer(const jt_slot *slot, const jt_view *view, bool has_shape,
                              jt_error **err)
{
    const jt_tensor *tensor = &view->tensor;
    jt_subject subject = jt_subject_argument(slot->index);
    uint32_t group = elements_per_item(&slot->parameter->element, tensor->dtype);
    if (!group)
        return wrong_dtype(slot, subject, tensor->dtype, err);
    if (group > 1 && has_shape && (!tensor->rank || tensor->shape[tensor->rank - 1] % group))
        return wrong_last_axis(slot, tensor, err);
    if (!jt_view_is_contiguous(view))
        return wrong_strides(slot, view,
                             "pass a contiguous copy, or declare the parameter as jt::array<T, N>, "
                             "which takes any strides",
                             err);
    JT_TRY(check_access(slot, subject, view, err));
    void *address = jt_view_address(view);
    memcpy(slot->value, &address, sizeof address);
    return JT_OK;
}

/* Recounts the extents and strides in vectors of `group` lanes, which lie along the last axis. */
static jt_status group_lanes(const jt_slot *slot, const jt_view *view, int64_t group,
                             int64_t *shape, int64_t *strides, jt_error **err)
{
    const jt_tensor *tensor = &view->tensor;
    int rank = slot->parameter->rank, last = tensor->rank - 1;
    if (tensor->shape[last] % group)
        return wrong_last_axis(slot, tensor, err);
    int64_t buffer[JT_MAX_RANK];
    bool whole = jt_view_strides(view, buffer)[last] == 1;
    for (int axis = 0; axis < rank; axis++) {
        if (axis == last) {
            shape[axis] /= group;
        } else {
            whole &= shape[axis] <= 1 || strides[axis] % group == 0;
            strides[axis] /= group;
        }
    }
    return whole || is_empty(view)
               ? JT_OK
               : wrong_strides(slot, view,
                               "pass a contiguous copy, so that each vector's lanes lie together",
                               err);
}

static jt_status fill_array(const jt_slot *slot, const jt_view *view, jt_error **err)
{
    const jt_tensor *tensor = &view->tensor;
    jt_subject subject = jt_subject_argument(slot->index);
    int rank = slot->parameter->rank;
    uint32_t group = elements_per_item(&slot->parameter->element, tensor->dtype);
    if (!group)
        return wrong_dtype(slot, subject, tensor->dtype, err);
    bool has_lane_axis = group > 1 && tensor->rank == rank + 1 && tensor->shape[rank] == group;
    if (tensor->rank != rank && !has_lane_axis)
        return wrong_rank(slot, subject, tensor->rank, err);
    JT_TRY(check_access(slot, subject, view, err));

    void *address = jt_view_address(view);
    int64_t *shape = (int64_t *)(void *)(slot->value + sizeof address), *strides = shape + rank;
    int64_t buffer[JT_MAX_RANK];
    memcpy(slot->value, &address, sizeof address);
    memcpy(shape, tensor->shape, (size_t)rank * sizeof *shape);
    memcpy(strides, jt_view_strides(view, buffer), (size_t)rank * sizeof *strides);
    return group > 1 ? group_lanes(slot, view, group, shape, strides, err) : JT_OK;
}

static jt_status check_list(const jt_slot *slot, const jt_view *views, size_t count, jt_error **err)
{
    const jt_parameter *parameter = slot->parameter;
    for (size_t i = 0; i < count; i++) {
        const jt_tensor *tensor = &views[i].tensor;
        jt_subject subject = jt_subject_item(jt_subject_argument(slot->index), i);
        if (elements_per_item(&parameter->element, tensor->dtype) != 1)
            return wrong_dtype(slot, subject, tensor->dtype, err);
        if (tensor->rank != parameter->rank)
            return wrong_rank(slot, subject, tensor->rank, err);
        JT_TRY(check_access(slot, subject, &views[i], err));
    }
    return JT_OK;
}

void jt_slot_put_ragged(const jt_slot *slot, const jt_ragged_value *value)
{
    size_t bytes = (size_t)slot->parameter->rank * sizeof(int64_t);
    memcpy(slot->value, &value->head, sizeof value->head);
    memcpy(slot->value + sizeof value->head, value->shape, bytes);
    memcpy(slot->value + sizeof value->head + bytes, value->strides, bytes);
}

static jt_status fill_ragged(const jt_slot *slot, const jt_ragged *ragged, jt_error **err)
{
    const jt_element *element = &slot->parameter->element;
    jt_subject subject = jt_subject_argument(slot->index);
    bool has_type = ragged->site.device != NULL;
    if (has_type && elements_per_item(element, ragged->dtype) != 1)
        return wrong_dtype(slot, subject, ragged->dtype, err);
    if (has_type && ragged->rank != slot->parameter->rank)
        return wrong_rank(slot, subject, ragged->rank, err);
    if (ragged->read_only && !element->is_const) {
        subject.item = ragged->read_only_piece;
        return read_only(slot, subject, err);
    }
    if (ragged->alignment < element->alignment) {
        subject.item = ragged->least_aligned_piece;
        return misaligned(slot, subject, ragged->alignment, err);
    }
    jt_slot_put_ragged(slot, &ragged->value);
    return JT_OK;
}

jt_status jt_slot_fill(const jt_slot *slot, const jt_arg *arg, jt_error **err)
{
    enum jt_form form = slot->parameter->form;
    if (form == JT_FORM_VALUE)
        return jt_slot_fill_value(slot, arg, err);
    if (form == JT_FORM_POINTER && arg->kind == JT_ARG_VIEW)
        return fill_pointer(slot, arg->as.view, true, err);
    if (form == JT_FORM_POINTER && arg->kind == JT_ARG_POINTER) {
        jt_view view = jt_view_of(arg->as.pointer.address, arg->as.pointer.place,
                                  arg->as.pointer.dtype, 0, NULL);
        return fill_pointer(slot, &view, false, err);
    }
    if (form == JT_FORM_POINTER && arg->kind == JT_ARG_NULL) {
        memset(slot->value, 0, sizeof(void *));
        return JT_OK;
    }
    if (form == JT_FORM_ARRAY && arg->kind == JT_ARG_VIEW)
        return fill_array(slot, arg->as.view, err);
    if (form == JT_FORM_RAGGED && arg->kind == JT_ARG_LIST)
        return check_list(slot, arg->as.list.views, arg->as.list.count, err);
    if (form == JT_FORM_RAGGED && arg->kind == JT_ARG_RAGGED)
        return fill_ragged(slot, arg->as.ragged, err);
    return jt_slot_mismatch(slot, arg, err);
}
