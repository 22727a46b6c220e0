/* A copy between two strided layouts, as the host and the copy kernel both read it. */
#ifndef JT_DEVICE_STRIDED_H
#define JT_DEVICE_STRIDED_H

/* An array's axes, and one more through the words of an element. */
enum {
    JT_STRIDED_AXES = 33
};

struct jt_strided {
    long word_bytes; /* a power of two, at most 16 */
    long word_count;
    long rank;
    long shape[JT_STRIDED_AXES];
    long to[JT_STRIDED_AXES]; /* strides, in words */
    long from[JT_STRIDED_AXES];
};

#endif
