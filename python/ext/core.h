/* What every file of the extension shares. Functions that return int give 0, or -1 on failure. */
#ifndef JITNEY_EXT_CORE_H
#define JITNEY_EXT_CORE_H

#include <Python.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jitney/jitney.h>

/* Later Pythons' headers take no reference in these, so a wheel built there would crash 3.11. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define MADE_BY_JITNEY (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* Runs a library call with the GIL released, and gives 0 or -1 with an exception. `call` passes
 * &err. Every call that can compile, wait or take a lock must release the GIL. */
#define CALL_LIBRARY(call)                               \
    __extension__({                                      \
        jt_error *err = NULL;                            \
        PyThreadState *thread = PyEval_SaveThread();     \
        jt_status outcome = (call);                      \
        PyEval_RestoreThread(thread);                    \
        outcome == JT_OK ? 0 : raise_library_error(err); \
    })

#define INTERNED_NAMES(X)       \
    X(__cuda_array_interface__) \
    X(__cuda_stream__)          \
    X(__dlpack__)               \
    X(__dlpack_device__)        \
    X(_current_level)           \
    X(cuda_stream)              \
    X(data)                     \
    X(descr)                    \
    X(detach)                   \
    X(device)                   \
    X(dtype)                    \
    X(finish)                   \
    X(handle)                   \
    X(mask)                     \
    X(ptr)                      \
    X(shape)                    \
    X(spreads_shape)            \
    X(stream)                   \
    X(strides)                  \
    X(typestr)                  \
    X(value)

typedef struct interned_names {
#define X(name) PyObject *n_##name;
    INTERNED_NAMES(X)
#undef X
} interned_names;

typedef enum python_module {
    INTEROP_MODULE,
    AUTOGRAD_MODULE,
    PICKLING_MODULE
} python_module;

/* module.c */
extern interned_names names;
/* The process's runtime, made at first need. NULL with an exception. */
jt_runtime *runtime(void);
/* `name` is a str, or None for the default. NULL with an exception. */
jt_device *device_named(PyObject *name);
jt_device *device_at(jt_place place);
/* Calls a function of one of the package's modules, which is imported at first need. `format` is
 * Py_BuildValue's, and makes a tuple. */
PyObject *call_python(python_module module, const char *function, const char *format, ...);
#define call_helper(...) call_python(INTEROP_MODULE, __VA_ARGS__)
#define call_autograd(...) call_python(AUTOGRAD_MODULE, __VA_ARGS__)
/* Inside torch.compile, PyTorch would trace every Python function that the extension calls. */
PyObject *call_untraced(PyObject *function, PyObject *args);
/* function(argument), without the detour that the limited API makes for a built-in one. */
static inline PyObject *call_with(PyObject *function, PyObject *argument)
{
    if (PyCFunction_CheckExact(function) && PyCFunction_GetFlags(function) == METH_O)
        return PyCFunction_GetFunction(function)(PyCFunction_GetSelf(function), argument);
    return PyObject_CallFunctionObjArgs(function, argument, NULL);
}

/* Like getattr(object, name, None), but NULL stands for None. */
int optional_attribute(PyObject *object, PyObject *name, PyObject **out);
/* The UTF-8 of a str without NULs. `what` names it in the error. */
const char *text_of(PyObject *text, const char *what);
int add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **out);
/* The end of a heap type's tp_dealloc. */
void free_instance(PyObject *self);

/* errors.c */
int import_errors(void);
/* These raise, and return -1. The formats are PyUnicode_FromFormat's. */
int raise_library_error(jt_error *error); /* and frees it */
int raise_error(const char *class_name, const char *cause, const char *fix, PyObject *message);
/* Replaces an exception that is set, unless that is urgent. */
int raise_argument_error(const char *cause, const char *fix, const char *format, ...);
/* Whether an exception is set that no argument is to blame for, and that must go on as it is: a
 * MemoryError, or one like KeyboardInterrupt. */
bool has_urgent_error(void);
/* Clears the exception if it is a jt.Error. Any other, such as a signal handler's, must go on. */
bool clear_own_error(void);

/* Each adds its types and functions to the module. */
int add_array(PyObject *module);
int add_cache(PyObject *module);
int add_explain(PyObject *module);
int add_foreign(PyObject *module);
int add_kernel(PyObject *module);
int add_launcher(PyObject *module);
int add_pairwise(PyObject *module);
int add_ragged(PyObject *module);

#endif
