/* jitney.Ragged, as an argument. */
#ifndef JITNEY_EXT_RAGGED_H
#define JITNEY_EXT_RAGGED_H

#include "batch.h"

int read_ragged(batch *self, PyObject *object, jt_arg *out);

#endif
