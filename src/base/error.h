/* Making errors. */
#ifndef JT_BASE_ERROR_H
#define JT_BASE_ERROR_H

#include <jitney/error.h>

#include "base/causes.h"

#define JT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define JT_COUNT(array) (sizeof(array) / sizeof *(array))

/* In a format, ends the message and starts the fix. */
#define JT_FIX "\x1f"

/* Returns the failure of `call` from the enclosing function. For code with nothing to clean up. */
#define JT_TRY(call)              \
    do {                          \
        jt_status tried = (call); \
        if (tried != JT_OK)       \
            return tried;         \
    } while (0)

/* Stores a new error and gives its status:
 *     return jt_fail(err, JT_CAUSE_NAME_INVALID, "%s is no name" JT_FIX "use %s", bad, good); */
#define jt_fail(err, cause, ...) jt_failure(jt_error_store(err, cause, __VA_ARGS__))

__attribute__((cold)) JT_PRINTF(3) jt_status
    jt_error_store(jt_error **err, jt_cause cause, const char *format, ...);

/* Tells compilers and analysers that a failure is never JT_OK. */
static inline jt_status jt_failure(jt_status status)
{
    if (status == JT_OK)
        __builtin_unreachable();
    return status;
}

/* Needs no memory itself. */
void jt_error_store_no_memory(jt_error **err);

static inline jt_status jt_no_memory(jt_error **err)
{
    jt_error_store_no_memory(err);
    return JT_NO_MEMORY;
}

bool jt_error_is(const jt_error *error, jt_cause cause);
/* Reports a copy of an error that is kept for later callers too. */
jt_status jt_error_repeat(const jt_error *error, jt_error **err);
/* Reports `error`, and takes it over. */
jt_status jt_error_pass(jt_error *error, jt_error **err);

#endif
