/* Descriptions of memory that someone else owns. */
#ifndef JITNEY_VIEW_H
#define JITNEY_VIEW_H

#include <jitney/api.h>

#define JT_MAX_RANK 32

/* DLPack's device numbers. Pinned memory counts as the host's, managed memory as the GPU's. */
enum {
    JT_MEMORY_HOST = 1,
    JT_MEMORY_CUDA = 2,
    JT_MEMORY_CUDA_PINNED = 3,
    JT_MEMORY_ROCM = 10,
    JT_MEMORY_ROCM_PINNED = 11,
    JT_MEMORY_CUDA_MANAGED = 13
};

/* As a jt_place's index: let jitney ask the driver which GPU holds the address. */
#define JT_ANY_INDEX (-1)

/* DLPack's DLDevice. */
typedef struct jt_place {
    int32_t memory;
    int32_t index;
} jt_place;

/* DLPack's type codes. A struct of n bytes is its opaque code, with 8 bits and n lanes. */
enum {
    JT_INT = 0,
    JT_UINT = 1,
    JT_FLOAT = 2,
    JT_STRUCT = 3,
    JT_BFLOAT = 4,
    JT_COMPLEX = 5,
    JT_BOOL = 6
};

/* DLPack's DLDataType. */
typedef struct jt_dtype {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} jt_dtype;

/* DLPack's DLTensor, field for field: memcpy converts one to the other. */
typedef struct jt_tensor {
    void *data;
    jt_place place;
    int32_t rank;
    jt_dtype dtype;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL means C order */
    uint64_t byte_offset;
} jt_tensor;

typedef struct jt_view {
    jt_tensor tensor;
    bool read_only;
} jt_view;

/* For example jt_dtype_of(JT_FLOAT, 32). */
static inline jt_dtype jt_dtype_of(int code, int bits)
{
    jt_dtype dtype = {(uint8_t)code, (uint8_t)bits, 1};
    return dtype;
}

static inline jt_dtype jt_dtype_struct(uint16_t bytes)
{
    jt_dtype dtype = {JT_STRUCT, 8, bytes};
    return dtype;
}

static inline size_t jt_dtype_size(jt_dtype dtype)
{
    return ((size_t)dtype.bits * dtype.lanes + 7) / 8;
}

static inline jt_place jt_host(void)
{
    jt_place place = {JT_MEMORY_HOST, 0};
    return place;
}

/* A writable view in C order. It borrows `shape`. */
static inline jt_view jt_view_of(void *data, jt_place place, jt_dtype dtype, int rank,
                                 const int64_t *shape)
{
    jt_view view = {{data, place, rank, dtype, shape, NULL, 0}, false};
    return view;
}

/* The address of the element whose indices are all 0. */
static inline void *jt_view_address(const jt_view *view)
{
    return (void *)((uintptr_t)view->tensor.data + view->tensor.byte_offset);
}

/* A short text, returned by value. */
typedef struct jt_label {
    char text[96];
} jt_label;

/* NumPy's name for the type, such as "float32". */
JT_API jt_label jt_dtype_label(jt_dtype dtype);

#endif
