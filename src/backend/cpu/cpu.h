/* The CPU back end's state, and what its files share. */
#ifndef JT_BACKEND_CPU_CPU_H
#define JT_BACKEND_CPU_CPU_H

#include <pthread.h>
#include <stdatomic.h>

#include "backend/backend.h"
#include "toolchain/host_compiler.h"

typedef struct jt_cpu {
    const jt_settings *settings;
    pthread_mutex_t lock; /* for finding the compiler */
    jt_host_compiler host;
    jt_compiler compiler;
    long warp_size; /* of the compiler's output */
    long thread_count;
    _Atomic(struct jt_crew *) crew; /* made by the first launch that can use it */
} jt_cpu;

/* compile.c */
jt_status jt_cpu_compile(const jt_cpu *cpu, const jt_unit *unit, const jt_names *names,
                         jt_object *out, jt_error **err);

/* loader.c */
jt_status jt_cpu_load(jt_driver *driver, const jt_text *image, void **code, jt_error **err);
void jt_cpu_unload(jt_driver *driver, void *code);
bool jt_cpu_symbol(jt_driver *driver, void *code, const char *symbol, void **address,
                   size_t *bytes);

/* launch.c */
jt_status jt_cpu_launch(jt_driver *driver, void *function, const jt_dispatch *dispatch,
                        jt_stream stream, jt_error **err);

#endif
