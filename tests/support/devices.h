/* For tests that run on every device: a runtime, random numbers, and memory that frees itself. */
#ifndef JT_TESTS_DEVICES_H
#define JT_TESTS_DEVICES_H

#include <jitney/jitney.h>

#include "support/check.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define U8 jt_dtype_of(JT_UINT, 8)
#define I32 jt_dtype_of(JT_INT, 32)
#define I64 jt_dtype_of(JT_INT, 64)
#define F32 jt_dtype_of(JT_FLOAT, 32)
#define F64 jt_dtype_of(JT_FLOAT, 64)

#define SHAPE(...)                                      \
    (int)COUNT(((int64_t[]){__VA_ARGS__})), (int64_t[]) \
    {                                                   \
        __VA_ARGS__                                     \
    }
#define ARGS(...) (jt_arg[]){__VA_ARGS__}, COUNT(((jt_arg[]){__VA_ARGS__}))
/* For CHECK_OK and CHECK_FAILS. */
#define LAUNCH(kernel, threads, ...) \
    jt_kernel_launch(kernel, (jt_launch[]){forall_here(threads)}, ARGS(__VA_ARGS__), NULL, &err)

extern jt_runtime *runtime;
extern jt_device *device;

/* Calls `tests` for each device, and frees what they got from the functions below. */
void on_every_device(void (*tests)(void));

/* Seeded by JITNEY_TEST_SEED, or else afresh. The first call prints the seed. */
uint64_t random_bits(void);
int64_t random_below(int64_t limit);
void random_fill(void *bytes, size_t size);

jt_launch forall_here(int64_t threads);
jt_kernel *kernel_from(const char *text, const char *name);
/* A new array on `device`, with those contents or else zeros. */
jt_view upload(const void *contents, jt_dtype dtype, int rank, const int64_t *shape);
void download(void *to, const jt_view *from);

#endif
