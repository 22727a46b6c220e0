/* A tensor's flags. PyTorch's Python methods release the GIL to read one, and that is most of the
 * cost of a long list, so its C++ functions are called instead wherever they prove to work. */
#ifndef JITNEY_EXT_TORCH_BITS_H
#define JITNEY_EXT_TORCH_BITS_H

#include "core.h"

typedef enum torch_bit {
    TORCH_NEGATED,
    TORCH_CONJUGATED,
    TORCH_REQUIRES_GRAD,
    TORCH_BIT_COUNT
} torch_bit;

/* `library_code` is any address in PyTorch's Python library, or NULL. */
int torch_bits_find(const void *library_code);
/* 1, 0, or -1 with an exception. */
int torch_bit_of(PyObject *tensor, torch_bit bit);

#endif
