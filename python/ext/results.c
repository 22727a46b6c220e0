#include "results.h"

#include "array.h"
#include "readers.h"

/* The library's own exception is set, and becomes the __cause__. */
static void raise_no_room(PyObject *library, jt_dtype dtype, long long rows)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *device = PyObject_GetAttr(library, names.n_device);
    bool on_host = device && PyUnicode_CompareWithASCIIString(device, "cpu") == 0;
    Py_XDECREF(device);
    PyErr_Restore(type, value, traceback);
    raise_error(
        "DeviceError", on_host ? "host-out-of-memory" : "device-out-of-memory", "free some memory",
        PyUnicode_FromFormat("the arrays' library could not make a result of %lld rows of %s", rows,
                             jt_dtype_label(dtype).text));
}

static PyObject *call_maker(PyObject *library, PyObject *maker, PyObject *extents)
{
    PyObject *spreads = PyObject_GetAttr(library, names.n_spreads_shape);
    PyObject *array = !spreads ? NULL
                      : spreads == Py_True && PyTuple_Size(extents)
                          ? PyObject_Call(maker, extents, NULL)
                          : call_with(maker, extents);
    Py_XDECREF(spreads);
    return array;
}

PyObject *library_empty(PyObject *library, jt_dtype dtype, PyObject *like, int rank,
                        const int64_t *shape)
{
    PyObject *key = dtype.code == JT_STRUCT
                        ? call_helper("struct_dtype", "(On)", like ? like : Py_None,
                                      (Py_ssize_t)jt_dtype_size(dtype))
                        : PyUnicode_FromString(jt_dtype_label(dtype).text);
    PyObject *maker = key ? PyObject_GetItem(library, key) : NULL;
    PyObject *extents = maker ? extents_tuple(rank, shape, 1) : NULL;
    PyObject *array = extents ? call_maker(library, maker, extents) : NULL;
    /* PyTorch's allocators fail with a RuntimeError. */
    if (extents && !array &&
        (PyErr_ExceptionMatches(PyExc_MemoryError) || PyErr_ExceptionMatches(PyExc_RuntimeError)))
        raise_no_room(library, dtype, rank ? shape[0] : 1);
    Py_XDECREF(extents);
    Py_XDECREF(maker);
    Py_XDECREF(key);
    return array;
}

PyObject *library_finish(PyObject *library, PyObject *array, int64_t bound)
{
    PyObject *finish = NULL;
    if (array && optional_attribute(library, names.n_finish, &finish) == 0 && !finish)
        return array;
    PyObject *result = finish ? PyObject_CallFunction(finish, "OL", array, (long long)bound) : NULL;
    Py_XDECREF(finish);
    Py_XDECREF(array);
    return result;
}

static bool has_form(const jt_tensor *tensor, jt_dtype dtype, int rank, const int64_t *shape)
{
    return memcmp(&tensor->dtype, &dtype, sizeof dtype) == 0 && tensor->rank == rank &&
           memcmp(tensor->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static bool repeats_elements(const jt_tensor *tensor)
{
    bool repeats = false;
    for (int axis = 0; tensor->strides && axis < tensor->rank; axis++) {
        if (tensor->shape[axis] == 0)
            return false;
        repeats |= tensor->shape[axis] > 1 && tensor->strides[axis] == 0;
    }
    return repeats;
}

static int read_out(destination *self, batch *arrays)
{
    if (self->is_tracked)
        return raise_argument_error(
            "torch-requires-grad", "leave out= out, or call it under torch.no_grad()",
            "the input requires gradients, and autograd cannot follow a result into out");
    arrays->argument = 0;
    if (read_view(arrays, self->out, &self->out_view) < 0 || torch_check_writes(arrays, NULL) < 0)
        return batch_raise(arrays, "out", "");
    arrays->argument = 1;
    if (!self->out_view.read_only && repeats_elements(&self->out_view.tensor))
        return raise_argument_error("argument-strides", "pass an array that is not broadcast",
                                    "several elements of out share their memory");
    PyObject *agreed = self->like && self->out_view.tensor.dtype.code == JT_STRUCT
                           ? call_helper("check_out_fields", "(OO)", self->out, self->like)
                           : Py_NewRef(Py_None);
    Py_XDECREF(agreed);
    self->view = self->out_view;
    return agreed ? 0 : -1;
}

/* 1 if only its strides are in the way. Any other fault is the library's to report. */
static int needs_stand_in(const destination *self, jt_place place)
{
    const jt_view *out = &self->out_view;
    if (self->takes_strides || out->read_only || is_in_c_order(&out->tensor))
        return 0;
    jt_device *device;
    jt_runtime *owner = runtime();
    if (CALL_LIBRARY(jt_device_of(owner, out, &device, &err)) < 0)
        return -1;
    jt_place found = jt_device_place(device);
    return memcmp(&found, &place, sizeof place) == 0;
}

static int make(destination *self, batch *arrays, jt_dtype dtype, int rank, const int64_t *shape)
{
    if (!(self->made = library_empty(self->library, dtype, self->like, rank, shape)))
        return -1;
    if (read_view(arrays, self->made, &self->view) < 0)
        return batch_raise(arrays, "the result", "");
    if (!self->out)
        return 0;
    arrays->needs_hold = true; /* a captured graph outlives the stand-in */
    return batch_own(arrays, Py_NewRef(self->made));
}

int destination_prepare(destination *self, batch *arrays, jt_place place, jt_dtype dtype, int rank,
                        const int64_t *shape)
{
    int tracked = dtype.code == JT_INT || dtype.code == JT_UINT ? 0 : torch_is_tracked(arrays);
    self->is_tracked = tracked > 0;
    if (tracked < 0 || (self->out && read_out(self, arrays) < 0))
        return -1;
    int makes = !self->out || has_form(&self->out_view.tensor, dtype, rank, shape);
    if (self->out && makes)
        makes = needs_stand_in(self, place);
    return makes > 0 ? make(self, arrays, dtype, rank, shape) : makes;
}

int destination_open(destination *self, batch *arrays, jt_place place, jt_dtype dtype, int rank,
                     const int64_t *shape)
{
    if (destination_prepare(self, arrays, place, dtype, rank, shape) < 0)
        return -1;
    return batch_queue(arrays, NULL, &self->queue);
}

static int copy_to_out(destination *self, batch *arrays)
{
    jt_runtime *owner = runtime();
    if (batch_queue(arrays, NULL, &self->queue) < 0)
        return -1;
    return CALL_LIBRARY(jt_copy(owner, &self->out_view, &self->view, &self->queue, &err));
}

PyObject *destination_close(destination *self, batch *arrays, int outcome)
{
    if (outcome == 0 && !self->out)
        return library_finish(self->library, self->made, self->bound);
    bool was_queued = self->queue.size != 0;
    if (outcome < 0 && self->out && was_queued && !PyErr_ExceptionMatches(PyExc_TypeError))
        torch_mark_partial_writes(arrays, NULL);
    bool done = outcome == 0 && (!self->made || copy_to_out(self, arrays) == 0) &&
                torch_mark_writes(arrays, NULL) == 0;
    Py_XDECREF(self->made);
    return done ? Py_NewRef(self->out) : NULL;
}
