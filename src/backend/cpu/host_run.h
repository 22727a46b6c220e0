/* Runs the host compiler, and says what went wrong. */
#ifndef JT_BACKEND_CPU_HOST_RUN_H
#define JT_BACKEND_CPU_HOST_RUN_H

#include "backend/cpu/command.h"

/* Runs one step in the workspace, and gives the file that it made. */
jt_status jt_cpu_run_step(jt_cpu *cpu, const jt_unit *unit, const char *folder, jt_cpu_step step,
                          jt_text *output, jt_error **err);
/* Returns 0 or an errno value. */
int jt_cpu_read_result(const char *folder, const char *name, jt_text *out);

#endif
