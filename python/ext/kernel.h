/* jitney.Kernel, as its launcher sees it. */
#ifndef JITNEY_EXT_KERNEL_H
#define JITNEY_EXT_KERNEL_H

#include "core.h"

typedef struct kernel_object {
    PyObject ob_base;
    jt_kernel *kernel;
    PyObject *name;        /* as given, or None */
    PyObject *device_name; /* likewise */
    jt_device *device;     /* that one, looked up at the first launch */
    /* The last signature that a launch needed, and where. */
    const jt_signature *signature;
    jt_place signature_place;
} kernel_object;

/* launcher.c */
PyObject *kernel_configure(PyObject *kernel, PyObject *key);
PyObject *kernel_forall(PyObject *kernel, PyObject *const *args, Py_ssize_t count,
                        PyObject *keywords);

#endif
