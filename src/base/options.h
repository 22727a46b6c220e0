/* The public option structs, which begin with their size. */
#ifndef JT_BASE_OPTIONS_H
#define JT_BASE_OPTIONS_H

#include "base/error.h"

/* `first_size` is the struct's size in the release that introduced it. A field added since then
 * may be read only if `size` covers it. */
static inline jt_status jt_options_check(size_t size, size_t first_size, const char *type,
                                         jt_error **err)
{
    if (size >= first_size)
        return JT_OK;
    return jt_fail(err, JT_CAUSE_OPTION_INVALID,
                   "the size field of a %s is %zu" JT_FIX "set it to sizeof(%s)", type, size, type);
}

#endif
