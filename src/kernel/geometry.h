/* Checks a launch's grid, block and shared memory against the device's and the kernel's limits. */
#ifndef JT_KERNEL_GEOMETRY_H
#define JT_KERNEL_GEOMETRY_H

#include "kernel/kernel.h"

/* Fills all of `out` but the arguments. Its grid may have an extent of 0. */
jt_status jt_geometry_resolve(const jt_launch *launch, const jt_binding *binding, jt_dispatch *out,
                              jt_error **err);

static inline bool jt_dispatch_is_empty(const jt_dispatch *dispatch)
{
    return !dispatch->grid[0] || !dispatch->grid[1] || !dispatch->grid[2];
}

#endif
