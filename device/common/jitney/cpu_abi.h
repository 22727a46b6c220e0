/* What the CPU back end and the code that it compiles say to each other. Both include this file. */
#ifndef JT_DEVICE_CPU_ABI_H
#define JT_DEVICE_CPU_ABI_H

/* One worker's share of one launch. */
struct jt_cpu_worker {
    unsigned grid[3];
    unsigned block[3];
    void *const *arguments; /* the address of each parameter's value */
    /* Ends the launch with an error, and does not return. `file` may be null. */
    void (*fail)(struct jt_cpu_worker *worker, const char *what, const char *file, int line,
                 const unsigned block[3], const unsigned thread[3]);
};

/* Runs the blocks from `first` up to `end`, numbered with x changing fastest. */
typedef void jt_cpu_entry(struct jt_cpu_worker *worker, unsigned long first, unsigned long end);

/* While the kernels of a source are being listed, this alignment marks them. */
#define JT_CPU_KERNEL_MARK 1024

#endif
