/* The bytes that the host writes and kernels read. Both sides include this file; it is private.
 *
 * A jt::array<T, N> is an address, N extents and N strides. A jt::ragged<T, N> is a jt_ragged_head
 * and then the N extents and N strides that its pieces share. A checked build adds a jt_guard to
 * the end of each. `long` has 64 bits on every target. */
#ifndef JT_DEVICE_LAYOUT_H
#define JT_DEVICE_LAYOUT_H

enum jt_offset_type {
    JT_OFFSETS_INT64,
    JT_OFFSETS_INT32
};

struct jt_ragged_head {
    void *data;          /* packed pieces: the address of row 0 */
    void *const *pieces; /* separate pieces: their addresses. Null for packed ones */
    const long *layouts; /* N extents and N strides for each piece; null where they share them */
    const void *offsets; /* count + 1 of them */
    long offset_type;
    long count;
    long first_row; /* offsets[0] */
    long rows;
};

/* In place of an axis, for the two indices that only a jt::ragged has. */
enum {
    JT_AXIS_PIECE = -1,
    JT_AXIS_ROW = -2
};

/* The first bad index of a checked launch. */
struct jt_bad_index {
    int claimed;
    int argument;
    long piece; /* -1 outside a jt::ragged */
    long axis;
    long index;
    long extent;
    unsigned block[3];
    unsigned thread[3];
};

/* Bad accesses go this far behind the report instead, so that the kernel can finish. */
enum {
    JT_SINK_OFFSET = 256
};

struct jt_guard {
    struct jt_bad_index *report;
    int argument;
    int first_axis; /* how many axes a[i] has dropped */
    long piece;
};

/* A parameter's description is one 64-bit word; these are its fields' lowest bits. */
enum {
    JT_WORD_FORM = 0,
    JT_WORD_KIND = 4,
    JT_WORD_CONST = 8,
    JT_WORD_LANES = 12,
    JT_WORD_RANK = 16,
    JT_WORD_ALIGN_LOG2 = 24,
    JT_WORD_SIZE = 32
};

enum jt_form {
    JT_FORM_VALUE,
    JT_FORM_POINTER,
    JT_FORM_ARRAY,
    JT_FORM_RAGGED,
    JT_FORM_OTHER
};

enum jt_kind {
    JT_KIND_VOID,
    JT_KIND_BOOL,
    JT_KIND_INT,
    JT_KIND_UINT,
    JT_KIND_FLOAT,
    JT_KIND_BFLOAT,
    JT_KIND_COMPLEX,
    JT_KIND_STRUCT, /* of size 0 if it is incomplete */
    JT_KIND_ADDRESS,
    JT_KIND_OTHER
};

#endif
