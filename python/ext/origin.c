/* Carries arrays' streams, owners and autograd duties from the call that read them to later ones.
 */
#include "array.h"
#include "readers.h"
#include "torch_direct.h"

static void *duplicate(const void *items, size_t bytes)
{
    void *copy = PyMem_Malloc(bytes);
    if (copy && bytes)
        memcpy(copy, items, bytes);
    return copy ? copy : PyErr_NoMemory();
}

int origin_take(origin *self, batch *from)
{
    if (!(self->sources = duplicate(from->sources, from->source_count * sizeof *self->sources)) ||
        !(self->anchors = duplicate(from->anchors, from->anchor_count * sizeof *self->anchors)))
        return -1;
    self->anchor_count = from->anchor_count;
    self->source_count = from->source_count;
    self->owners = Py_XNewRef(from->owners);
    self->needs_hold = from->needs_hold;
    return torch_collect(from, &self->tensors);
}

/* An Array's one tensor is no item of a list. */
static int note_tensors(batch *self, PyObject *tensors, PyObject *holder, jt_place place)
{
    if (Py_TYPE(holder) == array_type)
        return torch_note(self, PyTuple_GetItem(tensors, 0), TORCH_LONE, place);
    return torch_note(self, tensors, TORCH_TUPLE, place);
}

int batch_add_anchor(batch *self, anchor added)
{
    anchor *anchors =
        batch_make_room(self, self->anchors, self->anchor_count, &self->anchor_room, sizeof added);
    if (!anchors)
        return -1;
    self->anchors = anchors;
    anchors[self->anchor_count++] = added;
    return 0;
}

/* Owning a storage does not stop PyTorch from giving it other memory. */
static int check_anchors(batch *self, const origin *added)
{
    for (size_t i = 0; i < added->anchor_count; i++) {
        void *address;
        if (torch_address_of(added->anchors[i].tensor, &address) < 0)
            return -1;
        if (address != added->anchors[i].address)
            return batch_refuse(self, "torch-storage-resized",
                                "make it again from the tensors as they are now",
                                "was made from a tensor whose storage has since been resized");
        if (self->keeps && batch_add_anchor(self, added->anchors[i]) < 0)
            return -1;
    }
    return 0;
}

int batch_add_origin(batch *self, const origin *added, PyObject *holder, jt_place place)
{
    if (check_anchors(self, added) < 0)
        return -1;
    for (size_t i = 0; i < added->source_count; i++)
        if (batch_add_source(self, added->sources[i]) < 0)
            return -1;
    if (added->tensors && note_tensors(self, added->tensors, holder, place) < 0)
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
    PyMem_Free(self->anchors);
    Py_XDECREF(self->owners);
    Py_XDECREF(self->tensors);
}
