/* The log that JITNEY_LOG shows. */
#ifndef JT_BASE_LOG_H
#define JT_BASE_LOG_H

#include "base/error.h"

typedef struct jt_logger {
    void (*write)(void *user, const char *line); /* NULL: stay silent */
    void *user;
} jt_logger;

JT_PRINTF(2) void jt_log(const jt_logger *logger, const char *format, ...);
/* Writes to standard error under JITNEY_LOG, and is silent otherwise. */
jt_logger jt_logger_from_environment(void);

#endif
