/* Where the rows alone cannot fill the device, the columns are shared out too. */
#ifndef JT_PAIRWISE_SHARES_H
#define JT_PAIRWISE_SHARES_H

#include <jitney/pairwise_abi.h>

#include "pairwise/call.h"
#include "pairwise/kernels.h"

/* `plan` has one share so far. With more, it also gets the memory for their states. */
jt_status jt_share_columns(const jt_pairwise_call *call, const jt_generated *generated,
                           struct jt_pairwise_job *plan, jt_error **err);

#endif
