/* Host arrays through the buffer protocol. */
#include "readers.h"

/* NumPy's letter for a struct module format. Names of fields stand between colons. */
static char kind_of_format(const char *format, bool *swapped)
{
    bool has_objects = false, in_name = false;
    *swapped = false;
    for (const char *at = format; *at; at++) {
        in_name ^= *at == ':';
        *swapped |= !in_name && (*at == '>' || *at == '!');
        has_objects |= !in_name && *at == 'O';
    }
    format += strspn(format, "@=<>!^");
    if ((*format == 'T' && !has_objects) || strcmp(format + strspn(format, "0123456789"), "x") == 0)
        return 'V';
    if (*format == 'Z')
        return 'c';
    if (!format[0] || format[1])
        return 0;
    if (strchr("bhilqn", *format))
        return 'i';
    if (strchr("BHILQN", *format))
        return 'u';
    return strchr("efdg", *format) ? 'f' : *format == '?' ? 'b' : 0;
}

static int view_of_buffer(batch *self, PyObject *exporter, const Py_buffer *buffer, jt_view *out)
{
    *out = (jt_view){.tensor = {.data = buffer->buf, .place = jt_host()},
                     .read_only = buffer->readonly != 0};
    bool swapped;
    char kind = kind_of_format(buffer->format ? buffer->format : "B", &swapped);
    int64_t *extents = take_extents(self, buffer->ndim, &out->tensor);
    if (!extents || dtype_from_kind(self, kind, buffer->itemsize, swapped, &out->tensor.dtype) < 0)
        return -1;
    for (int axis = 0; axis < buffer->ndim; axis++) {
        extents[axis] = buffer->shape[axis];
        extents[buffer->ndim + axis] = buffer->strides ? buffer->strides[axis] : 0;
    }
    if (!buffer->strides)
        out->tensor.strides = NULL;
    else if (strides_from_bytes(self, &out->tensor, extents + buffer->ndim) < 0)
        return -1;
    /* A memoryview also stops the exporter from resizing. */
    return self->keeps ? batch_own(self, PyMemoryView_FromObject(exporter)) : 0;
}

int read_buffer(batch *self, PyObject *object, jt_view *out)
{
    const Py_buffer *buffer = batch_borrow_buffer(self, object);
    return buffer ? view_of_buffer(self, object, buffer, out) : -1;
}

int read_numpy(batch *self, PyObject *array, jt_view *out)
{
    const Py_buffer *buffer = batch_borrow_buffer(self, array);
    if (buffer)
        return view_of_buffer(self, array, buffer, out);

    /* bfloat16, and structs with fields out of order, have no buffer format. */
    PyErr_Clear();
    PyObject *dtype = PyObject_GetAttr(array, names.n_dtype);
    PyObject *interface = dtype ? PyObject_GetAttrString(array, "__array_interface__") : NULL;
    int result = interface && read_numpy_dtype(self, dtype, &out->tensor.dtype) == 0
                     ? read_interface(self, interface, JT_MEMORY_HOST, out)
                     : -1;
    Py_XDECREF(interface);
    Py_XDECREF(dtype);
    return result == 0 && self->keeps ? batch_own(self, Py_NewRef(array)) : result;
}
