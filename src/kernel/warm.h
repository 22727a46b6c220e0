/* A short way through a launch, for the commonest one: a kernel that has just run on this GPU, with
 * plain pointers and numbers of exactly its types, on one stream that is not being captured. */
#ifndef JT_KERNEL_WARM_H
#define JT_KERNEL_WARM_H

#include "kernel/kernel.h"

/* Makes the same checks as the full way. Returns false, having done nothing, if any of them fails
 * or anything is out of the ordinary; the full way then deals with it. */
bool jt_launch_warm(jt_kernel *kernel, const jt_launch *launch, const jt_arg *args, size_t count,
                    const jt_queue *queue, jt_status *status, jt_error **err);

#endif
