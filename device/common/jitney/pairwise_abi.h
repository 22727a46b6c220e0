/* What the host tells the pairwise kernels. Both sides include it; it is private.
 * Rows are the result's, and columns are what is reduced over, whichever of i and j each is. */
#ifndef JT_DEVICE_PAIRWISE_ABI_H
#define JT_DEVICE_PAIRWISE_ABI_H

enum {
    JT_PAIR_THREADS = 128,
    JT_RANGE_TILE_ROWS = 128
};

struct jt_interval {
    long start, end;
};

/* Up to JT_RANGE_TILE_ROWS rows of one block, and the intervals of columns that they meet. */
struct jt_row_tile {
    struct jt_interval rows, intervals;
};

/* The work is cut by batch item, tile of rows, share of the columns and tile of components. */
struct jt_pairwise_job {
    void *values;
    long *indices;
    void *states; /* one for each share of each row, if there are several shares */
    long rows, columns;
    long batch_items;
    long row_tiles, tile_rows;
    long shares, share_columns;
    /* With ranges, the first tiles; further ones cover the rows from `rows_covered` on. */
    const struct jt_row_tile *tiles;
    const struct jt_interval *intervals;
    long listed_tiles, rows_covered;
    long has_ranges;
};

/* A thread merges every `step`'th state in a run of `shares`. */
struct jt_merge_pass {
    long shares, step;
};

#endif
