/* Parameters that are passed by value: numbers, converted when they fit, vectors and structs. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kernel/arguments.h"

static jt_label number_label(const jt_arg *arg)
{
    jt_label label;
    if (arg->kind == JT_ARG_INT)
        snprintf(label.text, sizeof label.text, "%" PRId64, arg->as.integer);
    else if (arg->kind == JT_ARG_UINT)
        snprintf(label.text, sizeof label.text, "%" PRIu64, arg->as.natural);
    else if (arg->kind == JT_ARG_COMPLEX)
        snprintf(label.text, sizeof label.text, "(%g%+gj)", arg->as.number.real,
                 arg->as.number.imag);
    else
        snprintf(label.text, sizeof label.text, "%g", arg->as.number.real);
    return label;
}

static jt_status fill_integer(const jt_slot *slot, const jt_arg *arg, jt_error **err)
{
    const jt_element *element = &slot->parameter->element;
    if (arg->kind != JT_ARG_INT && arg->kind != JT_ARG_UINT && arg->kind != JT_ARG_BOOL &&
        arg->kind != JT_ARG_WIDE_INT)
        return jt_slot_mismatch(slot, arg, err);

    bool is_signed = element->kind == JT_KIND_INT;
    uint64_t most =
        element->kind == JT_KIND_BOOL ? 1 : UINT64_MAX >> (64 - 8 * element->size + is_signed);
    int64_t least = is_signed ? -(int64_t)most - 1 : 0;
    bool negative = arg->kind == JT_ARG_INT && arg->as.integer < 0;
    if (arg->kind == JT_ARG_WIDE_INT ||
        (negative ? arg->as.integer < least : arg->as.natural > most))
        return jt_fail(err, JT_CAUSE_ARGUMENT_RANGE,
                       "argument %zu is %s" JT_TAKES ", which holds %" PRId64 " to %" PRIu64 JT_FIX
                       "pass a value in that range, or give the parameter a wider type",
                       slot->index + 1, number_label(arg).text, JT_TAKEN(slot), least, most);

    memcpy(slot->value, &arg->as.natural, element->size); /* every target is little-endian */
    return JT_OK;
}

/* Rounds to the nearest 16-bit float with that many fraction bits, ties to even. */
static bool to_short_float(double value, int fraction_bits, uint16_t *out)
{
    int bias = (1 << (14 - fraction_bits)) - 1;
    uint64_t bits, infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t sign = (uint16_t)(bits >> 48 & 0x8000);
    if (!isfinite(value)) {
        *out = (uint16_t)(sign | infinity | (isnan(value) ? 1U << (fraction_bits - 1) : 0));
        return true;
    }

    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias;
    int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    uint64_t significand = (bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)1 << 52, rounded = 0;
    if (dropped < 54)
        rounded =
            (significand + ((uint64_t)1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >>
            dropped;
    /* The leading bit, and any carry out of the fraction, add themselves to the exponent. */
    rounded += (uint64_t)(exponent < 1 ? 0 : exponent - 1) << fraction_bits;
    *out = (uint16_t)(sign | rounded);
    return rounded < infinity;
}

/* False if a finite value would become infinite. */
static bool put_real(double value, enum jt_kind kind, uint32_t size, unsigned char *out)
{
    if (size == sizeof(double)) {
        memcpy(out, &value, sizeof value);
        return true;
    }
    if (size == sizeof(float)) {
        float narrow = (float)value;
        memcpy(out, &narrow, sizeof narrow);
        return isfinite(narrow) || !isfinite(value);
    }
    uint16_t narrow;
    bool fits = to_short_float(value, kind == JT_KIND_BFLOAT ? 7 : 10, &narrow);
    memcpy(out, &narrow, sizeof narrow);
    return fits;
}

static jt_status fill_number(const jt_slot *slot, const jt_arg *arg, bool is_complex,
                             jt_error **err)
{
    double real, imag = 0;
    if (arg->kind == JT_ARG_FLOAT || arg->kind == JT_ARG_WIDE_INT) {
        real = arg->as.number.real;
    } else if (arg->kind == JT_ARG_INT || arg->kind == JT_ARG_BOOL) {
        real = (double)arg->as.integer;
    } else if (arg->kind == JT_ARG_UINT) {
        real = (double)arg->as.natural;
    } else if (arg->kind == JT_ARG_COMPLEX && is_complex) {
        real = arg->as.number.real;
        imag = arg->as.number.imag;
    } else {
        return jt_slot_mismatch(slot, arg, err);
    }

    const jt_element *element = &slot->parameter->element;
    uint32_t size = is_complex ? element->size / 2 : element->size;
    if (put_real(real, element->kind, size, slot->value) &&
        (!is_complex || put_real(imag, element->kind, size, slot->value + size)) &&
        (arg->kind != JT_ARG_WIDE_INT || isfinite(real)))
        return JT_OK;
    return jt_fail(err, JT_CAUSE_ARGUMENT_RANGE,
                   "argument %zu is %s" JT_TAKES ", which cannot hold a number that large" JT_FIX
                   "pass a smaller value, or give the parameter a wider type",
                   slot->index + 1, number_label(arg).text, JT_TAKEN(slot));
}

static jt_status fill_record(const jt_slot *slot, const void *bytes, size_t size, jt_error **err)
{
    if (size != slot->parameter->element.size)
        return jt_fail(
            err, JT_CAUSE_ARGUMENT_DTYPE,
            "argument %zu is a struct of %zu bytes" JT_TAKES JT_FIX
            "match the struct's fields, padding included; align=True gives NumPy C's padding",
            slot->index + 1, size, JT_TAKEN(slot));
    memcpy(slot->value, bytes, size);
    return JT_OK;
}

/* A host array stands for a value if it is one struct, or exactly the value's lanes. */
static jt_status fill_from_view(const jt_slot *slot, const jt_arg *arg, jt_error **err)
{
    const jt_element *element = &slot->parameter->element;
    const jt_view *view = arg->as.view;
    jt_dtype dtype = view->tensor.dtype;
    int64_t count;
    JT_TRY(jt_view_count(view, jt_subject_argument(slot->index), &count, err));
    bool is_record = dtype.code == JT_STRUCT && count == 1 &&
                     (element->kind == JT_KIND_STRUCT || element->lanes > 1);
    bool is_lanes = jt_dtype_equal(dtype, element->dtype) && count == element->lanes &&
                    view->tensor.rank == (element->lanes > 1);
    if (view->tensor.place.memory != JT_MEMORY_HOST || !jt_view_is_contiguous(view) ||
        !(is_record || is_lanes))
        return jt_slot_mismatch(slot, arg, err);
    return fill_record(slot, jt_view_address(view), (size_t)count * jt_dtype_size(dtype), err);
}

jt_status jt_slot_fill_value(const jt_slot *slot, const jt_arg *arg, jt_error **err)
{
    const jt_element *element = &slot->parameter->element;
    if (arg->kind == JT_ARG_VIEW)
        return fill_from_view(slot, arg, err);
    if (element->kind == JT_KIND_STRUCT || element->lanes > 1) {
        if (arg->kind == JT_ARG_STRUCT)
            return fill_record(slot, arg->as.record.bytes, arg->as.record.size, err);
        /* cuComplex is float2. */
        if (arg->kind == JT_ARG_COMPLEX && element->kind == JT_KIND_FLOAT && element->lanes == 2)
            return fill_number(slot, arg, true, err);
        return jt_slot_mismatch(slot, arg, err);
    }
    if (element->kind == JT_KIND_BOOL || element->kind == JT_KIND_INT ||
        element->kind == JT_KIND_UINT)
        return fill_integer(slot, arg, err);
    return fill_number(slot, arg, element->kind == JT_KIND_COMPLEX, err);
}
