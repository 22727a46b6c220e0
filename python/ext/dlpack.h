/* DLPack's structs around a tensor, and its C exchange table. A test compares them with dlpack.h.
 */
#ifndef JITNEY_EXT_DLPACK_H
#define JITNEY_EXT_DLPACK_H

#include <jitney/view.h>

#define DLPACK_CAPSULE "dltensor"
#define DLPACK_VERSIONED_CAPSULE "dltensor_versioned"
#define DLPACK_EXCHANGE_CAPSULE "dlpack_exchange_api"

enum {
    DLPACK_MAJOR = 1,
    DLPACK_READ_ONLY = 1,
    DLPACK_COPIED = 2
};

typedef struct dlpack_managed {
    jt_tensor tensor;
    void *manager;
    void (*deleter)(struct dlpack_managed *);
} dlpack_managed;

typedef struct dlpack_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dlpack_versioned *);
    uint64_t flags;
    jt_tensor tensor;
} dlpack_versioned;

typedef struct dlpack_exchange {
    uint32_t major, minor;
    const struct dlpack_exchange *older;
    void (*unused[3])(void);
    int (*view)(void *object, jt_tensor *out);
    int (*current_stream)(int32_t memory, int32_t index, void **out);
} dlpack_exchange;

#endif
