/* The process's surroundings: its variables, its clock, and whether it has forked. */
#ifndef JT_BASE_ENVIRONMENT_H
#define JT_BASE_ENVIRONMENT_H

#include "base/error.h"

/* NULL when the variable is unset or empty. */
const char *jt_env(const char *name);
/* True unless it is unset, empty, or one of 0, false, no and off. */
bool jt_env_flag(const char *name);
/* Leaves *value alone when the variable is unset. */
jt_status jt_env_integer(const char *name, long low, long high, long *value, jt_error **err);

/* Monotonic. */
double jt_seconds(void);

/* Changes in the child of a fork. Threads and driver state from another generation are gone. */
unsigned jt_fork_generation(void);

#endif
