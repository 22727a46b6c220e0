/* A stand-in for NVIDIA's driver, on host memory, and the controls that tests have over it.
 *
 * It runs no kernels. Queued work stays queued until something waits for it or the test completes
 * it, so memory that is reused too early shows as wrong data. Handles are reused as soon as they
 * are free. Streams are never ordered implicitly, not even with the legacy stream. */
#ifndef JT_TESTS_STANDIN_H
#define JT_TESTS_STANDIN_H

#include "backend/cuda/abi.h"

#pragma GCC visibility push(default)

#define X(field, name, required, parameters) jt_cu_result name parameters;
JT_CUDA_SYMBOLS(X)
#undef X

enum {
    STANDIN_MOST_GPUS = 4,
    STANDIN_MOST_ARGUMENTS = 8,
    STANDIN_ARGUMENT_BYTES = 256,
    STANDIN_SHARED_BYTES = 99 * 1024,
    STANDIN_ERROR_UNKNOWN = 999
};

typedef struct standin_machine {
    int gpu_count;
    int sm[STANDIN_MOST_GPUS];
    int version;
    jt_cu_result init_result;
    size_t memory_bytes; /* of each GPU */
} standin_machine;

typedef struct standin_launch {
    jt_cu_context context;
    jt_cu_stream stream;
    unsigned grid[3], block[3], shared_bytes;
    _Alignas(16) unsigned char arguments[STANDIN_MOST_ARGUMENTS][STANDIN_ARGUMENT_BYTES];
} standin_launch;

typedef struct standin_record {
    size_t calls;
    size_t waits;       /* calls that block, on any stream but one that the caller made itself */
    size_t kernels_run; /* launches that have completed */
    size_t refusals;    /* calls that broke a rule; injected failures and faults do not count */
    const char *last_refused, *injected;
    standin_launch last_launch;
} standin_record;

/* Destroys everything, and starts as a new process on that machine would. */
void standin_reset(const standin_machine *machine);
const standin_record *standin_seen(void);
size_t standin_calls(const char *function);
/* Allocations, modules, streams, events and context references made through the driver's API and
 * not given back. What a foreign context took with it does not count. */
size_t standin_held(void);

/* Fails the nth call from now, counting from 1, of `function`, or with NULL of any function. */
void standin_fail(const char *function, size_t nth, jt_cu_result result);
/* A sticky error, as after a kernel's bad access. Queued work is dropped. */
void standin_fault(jt_cu_context handle, jt_cu_result result);
/* Called in place of each kernel when its turn comes. It must not call the driver. */
void standin_on_kernel(void (*kernel)(const standin_launch *launch));

/* What another library in the process would do. These objects last until the reset. */
jt_cu_context standin_primary(int gpu);
jt_cu_context standin_context(int gpu);
void standin_destroy_context(jt_cu_context handle);
/* Makes it the only one on this thread's stack. NULL empties the stack. */
void standin_set_current(jt_cu_context context);
bool standin_current_is_only(jt_cu_context context);
void *standin_memory(jt_cu_context context, size_t bytes);
jt_cu_stream standin_stream(jt_cu_context context, bool blocking);
void standin_queue_copy(jt_cu_stream stream, void *to, const void *from, size_t bytes);

/* Runs what the stream holds, after whatever that waits for. */
void standin_complete(jt_cu_stream stream);
void standin_complete_all(void);

/* Captures in the global mode, the strictest. The graph is NULL if the capture was invalidated, or
 * if a stream that it drew in was not joined again. */
void standin_begin_capture(jt_cu_stream handle);
jt_cu_graph standin_end_capture(jt_cu_stream handle);
void standin_replay(jt_cu_graph handle);
void standin_destroy_graph(jt_cu_graph graph);

#pragma GCC visibility pop

#endif
