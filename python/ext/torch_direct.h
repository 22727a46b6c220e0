/* Reads an ordinary tensor through PyTorch's stable C API. The DLPack table takes a C++ reference,
 * which makes PyTorch acquire the GIL twice more, and that is half the cost of reading one. */
#ifndef JITNEY_EXT_TORCH_DIRECT_H
#define JITNEY_EXT_TORCH_DIRECT_H

#include "core.h"

/* An at::Tensor is one pointer, to its TensorImpl, and is the first thing in a Python tensor. */
typedef struct tensor_object {
    PyObject ob_base;
    const void *implementation;
} tensor_object;

/* Only once that layout has been proved. `sample` is an ordinary tensor. */
void torch_direct_find(void *library, PyObject *sample);

/* False unless it is an ordinary tensor whose type and device have been learnt. Lends the extents.
 */
bool torch_direct_view(PyObject *tensor, jt_tensor *out);
/* Learns PyTorch's numbers for a type and a device from the DLPack table's view of a tensor. */
void torch_direct_learn(PyObject *tensor, const jt_tensor *view);

/* For a tensor that has been read before. Both give 0, or -1 with an exception. */
int torch_address_of(PyObject *tensor, void **out);
int torch_storage_bytes(PyObject *tensor, int64_t *out);

#endif
