/* Failures, on standard error. Each function gives the exit status that goes with its report. */
#ifndef JT_CLI_REPORT_H
#define JT_CLI_REPORT_H

#include <jitney/error.h>

enum {
    JT_CLI_SUCCESS = 0,
    JT_CLI_FAILURE = 1,
    JT_CLI_WRONG_CALL = 2
};

/* Frees `error`. */
int jt_cli_library_failed(jt_error *error);
__attribute__((format(printf, 3, 4))) int jt_cli_failed(const char *cause, const char *fix,
                                                        const char *format, ...);
int jt_cli_no_memory(void);
/* Points to the help of `command`, or with NULL to the program's. */
__attribute__((format(printf, 2, 3))) int jt_cli_wrong_call(const char *command, const char *format,
                                                            ...);

#endif
