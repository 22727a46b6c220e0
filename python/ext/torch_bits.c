#include "torch_bits.h"

#include <dlfcn.h>

#include "torch_direct.h"

static const struct {
    const char *python_name;
    const char *symbol;
    bool takes_implementation; /* rather than a reference to the at::Tensor */
} bits[TORCH_BIT_COUNT] = {
    [TORCH_NEGATED] = {"is_neg", "_ZN2at6native6is_negERKNS_6TensorE", false},
    [TORCH_CONJUGATED] = {"is_conj", "_ZN2at6native7is_conjERKNS_6TensorE", false},
    [TORCH_REQUIRES_GRAD] = {"requires_grad", "_ZNK3c1010TensorImpl13requires_gradEv", true},
};

typedef bool native_getter(const void *);
static native_getter *getters[TORCH_BIT_COUNT];

static bool call_native(native_getter *getter, PyObject *tensor, torch_bit bit)
{
    const tensor_object *object = (const tensor_object *)tensor;
    return getter(bits[bit].takes_implementation ? object->implementation
                                                 : &object->implementation);
}

static int ask_python(PyObject *tensor, torch_bit bit)
{
    PyObject *answer = bit == TORCH_REQUIRES_GRAD
                           ? PyObject_GetAttrString(tensor, bits[bit].python_name)
                           : PyObject_CallMethod(tensor, bits[bit].python_name, NULL);
    int is_set = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    return is_set;
}

int torch_bit_of(PyObject *tensor, torch_bit bit)
{
    return getters[bit] ? call_native(getters[bit], tensor, bit) : ask_python(tensor, bit);
}

/* `samples` holds, for each bit, a tensor with that bit alone set and its TensorImpl's address. */
static bool proves_right(native_getter *getter, torch_bit bit, PyObject *samples)
{
    for (torch_bit set = 0; set < TORCH_BIT_COUNT; set++) {
        PyObject *tensor;
        unsigned long long address;
        if (!PyArg_ParseTuple(PyList_GetItem(samples, set), "OK", &tensor, &address) ||
            (uintptr_t)((const tensor_object *)tensor)->implementation != address ||
            call_native(getter, tensor, bit) != (set == bit))
            return false;
    }
    return true;
}

int torch_bits_find(const void *library_code)
{
    Dl_info info;
    void *library = library_code && dladdr(library_code, &info)
                        ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (!library)
        return 0;
    PyObject *samples = call_helper("torch_samples", "()");
    for (torch_bit bit = 0;
         samples && PyList_Size(samples) == TORCH_BIT_COUNT && bit < TORCH_BIT_COUNT; bit++) {
        native_getter *getter = (native_getter *)dlsym(library, bits[bit].symbol);
        getters[bit] = getter && proves_right(getter, bit, samples) ? getter : NULL;
    }
    if (samples && getters[TORCH_NEGATED]) /* which proves the layout */
        torch_direct_find(library, PyTuple_GetItem(PyList_GetItem(samples, 0), 0));
    Py_XDECREF(samples);
    dlclose(library);
    return PyErr_Occurred() ? -1 : 0;
}
