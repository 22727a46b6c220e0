/* Checks each argument against its parameter, and writes the value that the kernel receives. */
#ifndef JT_KERNEL_ARGUMENTS_H
#define JT_KERNEL_ARGUMENTS_H

#include "array/table.h"
#include "kernel/signature.h"

/* One parameter of one launch. */
typedef struct jt_slot {
    const jt_signature *signature;
    size_t index;
    const jt_parameter *parameter;
    unsigned char *value;
} jt_slot;

/* "...; saxpy takes const float*" is written "..." JT_TAKES, with JT_TAKEN(slot) for its values. */
#define JT_TAKES "; %s takes %s"
#define JT_TAKEN(slot) \
    (slot)->signature->name, jt_signature_type((slot)->signature, (slot)->index).text

/* A list's value is left for jt_slot_put_ragged, once its table exists. */
jt_status jt_slot_fill(const jt_slot *slot, const jt_arg *arg, jt_error **err);
void jt_slot_put_ragged(const jt_slot *slot, const jt_ragged_value *value);
/* The error for an argument of the wrong kind altogether. */
jt_status jt_slot_mismatch(const jt_slot *slot, const jt_arg *arg, jt_error **err);

static inline bool jt_fill_exact_pointer(const jt_element *element, void *address, jt_dtype dtype,
                                         void *value)
{
    memcpy(value, &address, sizeof address);
    return jt_dtype_equal(dtype, element->dtype) &&
           ((uintptr_t)address & (element->alignment - 1)) == 0;
}

/* The commonest arguments, in a few instructions. False leaves the rest, and every error, to
 * jt_slot_fill. */
static inline bool jt_fill_exact(const jt_parameter *parameter, const jt_arg *arg, void *value)
{
    const jt_element *element = &parameter->element;
    if (element->lanes != 1)
        return false;
    if (parameter->form == JT_FORM_POINTER && arg->kind == JT_ARG_VIEW) {
        const jt_view *view = arg->as.view;
        return (element->is_const || !view->read_only) && jt_view_is_contiguous(view) &&
               jt_fill_exact_pointer(element, jt_view_address(view), view->tensor.dtype, value);
    }
    if (parameter->form == JT_FORM_POINTER && arg->kind == JT_ARG_POINTER)
        return jt_fill_exact_pointer(element, arg->as.pointer.address, arg->as.pointer.dtype,
                                     value);
    if (parameter->form != JT_FORM_VALUE || element->size < 4)
        return false;

    if (arg->kind == JT_ARG_INT && element->kind == JT_KIND_INT) {
        int32_t narrow = (int32_t)arg->as.integer;
        element->size == 4 ? memcpy(value, &narrow, 4) : memcpy(value, &arg->as.integer, 8);
        return element->size == 8 || narrow == arg->as.integer;
    }
    if (arg->kind == JT_ARG_FLOAT && element->kind == JT_KIND_FLOAT) {
        float narrow = (float)arg->as.number.real;
        element->size == 4 ? memcpy(value, &narrow, 4) : memcpy(value, &arg->as.number.real, 8);
        return element->size == 8 || __builtin_isfinite(narrow);
    }
    return false;
}

/* values.c: parameters that are passed by value. */
jt_status jt_slot_fill_value(const jt_slot *slot, const jt_arg *arg, jt_error **err);

#endif
