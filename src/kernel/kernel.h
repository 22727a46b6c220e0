/* Inside a jt_kernel. */
#ifndef JT_KERNEL_KERNEL_H
#define JT_KERNEL_KERNEL_H

#include "kernel/module.h"
#include "kernel/signature.h"

/* The kernel compiled for one architecture. */
typedef struct jt_compiled {
    struct jt_compiled *next;
    char arch[32];
    bool to_run;
    jt_build *build; /* the module keeps it */
    jt_signature *signature;
} jt_compiled;

/* The kernel ready to launch in one context. */
typedef struct jt_binding {
    struct jt_binding *next;
    jt_context *context;
    jt_instance *instance;
    unsigned moves; /* out of date once the instance's count differs */
    jt_program *program;
    jt_function function;
    jt_signature *signature;
} jt_binding;

struct jt_kernel {
    jt_module *module;
    char *name; /* NULL for the source's only kernel */
    jt_compiled *compiled;
    _Atomic(jt_binding *) bindings; /* only grows, so launches read it without the lock */
};

/* Like jt_kernel_create, whatever JITNEY_CHECK says. */
jt_status jt_kernel_open(jt_runtime *runtime, const jt_source *source, const char *name,
                         jt_kernel **out, jt_error **err);

static inline bool jt_binding_is_current(const jt_binding *binding)
{
    return binding->moves == atomic_load_explicit(&binding->instance->moves, memory_order_acquire);
}

/* NULL if the kernel has yet to be bound there. */
static inline const jt_binding *jt_kernel_binding(jt_kernel *kernel, const jt_context *context)
{
    const jt_binding *binding = atomic_load_explicit(&kernel->bindings, memory_order_acquire);
    while (binding && binding->context != context)
        binding = binding->next;
    return binding && jt_binding_is_current(binding) ? binding : NULL;
}

/* Compiles and loads as needed. */
jt_status jt_kernel_bind(jt_kernel *kernel, const jt_work *work, const jt_binding **out,
                         jt_error **err);

#endif
