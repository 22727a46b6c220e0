/* jitney's own kernels, from device/kernels/. */
#ifndef JT_KERNEL_BUILTIN_H
#define JT_KERNEL_BUILTIN_H

#include <jitney/kernel.h>

/* The runtime owns the kernel. `file` is a path below device/. */
jt_status jt_builtin_kernel(jt_runtime *runtime, const char *file, const char *name,
                            jt_kernel **out, jt_error **err);
void jt_builtins_free(jt_runtime *runtime);

#endif
