/* The table through which a kernel finds separate arrays: their addresses, then the running total
 * of their rows, then, only if they differ in more than their first extent, each one's layout. */
#ifndef JT_ARRAY_TABLE_H
#define JT_ARRAY_TABLE_H

#include <jitney/layout.h>

#include "array/view.h"
#include "backend/work.h"

/* The value of a jt::ragged parameter, for any rank. */
typedef struct jt_ragged_value {
    struct jt_ragged_head head;
    int64_t shape[JT_MAX_RANK];
    int64_t strides[JT_MAX_RANK];
} jt_ragged_value;

typedef struct jt_table {
    const jt_view *pieces; /* sound, and all of `rank` axes, which is at least 1 */
    size_t count;
    int rank;
    bool uniform;
    size_t bytes;
} jt_table;

/* Also fills `value`, apart from the addresses in its head. */
jt_status jt_table_plan(const jt_view *pieces, size_t count, int rank, jt_table *table,
                        jt_ragged_value *value, jt_error **err);
void jt_table_write(const jt_table *table, void *bytes);
/* Points `head` into the copy of the table at `address`. */
void jt_table_point(const jt_table *table, void *address, struct jt_ragged_head *head);

/* All of that, and the upload, for one launch. Whatever the outcome, give both `blocks`, which
 * start as NULL, to jt_pool_put_after once the launch is queued. */
jt_status jt_table_for_launch(const jt_work *work, const jt_view *pieces, size_t count, int rank,
                              jt_ragged_value *value, jt_block *blocks[2], jt_error **err);

#endif
