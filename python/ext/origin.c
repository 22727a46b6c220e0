/* Carries arrays' streams, owners and autograd duties from the call that read them to later ones.
 */
#include "readers.h"

int origin_take(origin *self, batch *from)
{
    size_t bytes = from->source_count * sizeof *self->sources;
    if (!(self->sources = PyMem_Malloc(bytes))) {
        PyErr_NoMemory();
        return -1;
    }
    memcpy(self->sources, from->sources, bytes);
    self->source_count = from->source_count;
    self->owners = Py_XNewRef(from->owners);
    self->needs_hold = from->needs_hold;
    return torch_collect(from, &self->tensors);
}

int batch_add_origin(batch *self, const origin *added, PyObject *holder, jt_place place)
{
    for (size_t i = 0; i < added->source_count; i++)
        if (batch_add_source(self, added->sources[i]) < 0)
            return -1;
    if (added->tensors && torch_note(self, added->tensors, true, place) < 0)
        return -1;
    self->needs_hold |= added->needs_hold;
    return added->needs_hold || self->keeps ? batch_own(self, Py_NewRef(holder)) : 0;
}

int origin_visit(const origin *self, visitproc visit, void *arg)
{
    Py_VISIT(self->owners);
    Py_VISIT(self->tensors);
    return 0;
}

void origin_clear(origin *self)
{
    PyMem_Free(self->sources);
    self->sources = NULL;
    self->source_count = 0;
    Py_CLEAR(self->owners);
    Py_CLEAR(self->tensors);
}
