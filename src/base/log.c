#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/environment.h"

void jt_log(const jt_logger *logger, const char *format, ...)
{
    if (!logger->write)
        return;
    char *line;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&line, format, args);
    va_end(args);
    if (length < 0)
        return;
    logger->write(logger->user, line);
    free(line);
}

static void write_to_stderr(void *user, const char *line)
{
    (void)user;
    fprintf(stderr, "jitney: %s\n", line);
}

jt_logger jt_logger_from_environment(void)
{
    return (jt_logger){jt_env_flag("JITNEY_LOG") ? write_to_stderr : NULL, NULL};
}
