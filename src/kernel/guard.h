/* The host's half of index checking: a launch that waits, and reports the first bad index. */
#ifndef JT_KERNEL_GUARD_H
#define JT_KERNEL_GUARD_H

#include "kernel/kernel.h"

jt_status jt_launch_guarded(const jt_work *work, const jt_binding *binding,
                            const jt_dispatch *dispatch, jt_error **err);

#endif
