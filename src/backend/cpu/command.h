/* The host compiler's command line, and the dependency file that it writes. */
#ifndef JT_BACKEND_CPU_COMMAND_H
#define JT_BACKEND_CPU_COMMAND_H

#include "backend/cpu/cpu.h"
#include "backend/workspace.h"

/* The files in a compile's temporary folder. */
#define JT_CPU_MAIN "main.cpp"
#define JT_CPU_OUTPUT "output"
#define JT_CPU_DEPENDENCIES "dependencies"

/* With `listing`, it makes an object file in which the kernels are marked. */
void jt_cpu_command(const jt_cpu *cpu, const jt_unit *unit, const char *folder, bool listing,
                    jt_strings *argv);
/* Reads a make rule's prerequisites, leaving out those in `folder`. */
void jt_cpu_read_dependencies(const char *rule, const char *folder, jt_strings *out);

#endif
