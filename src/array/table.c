#include "array/table.h"

#include <stdlib.h>
#include <string.h>

/* A stride that is never multiplied by anything but 0 may be anything, and libraries use that. */
static bool shares_layout(const jt_view *piece, int rank, jt_ragged_value *value, uint32_t *settled)
{
    int64_t buffer[JT_MAX_RANK];
    const int64_t *shape = piece->tensor.shape, *strides = jt_view_strides(piece, buffer);
    for (int axis = 0; axis < rank; axis++) {
        if (axis > 0 && shape[axis] != value->shape[axis])
            return false;
        if (shape[axis] <= 1 || shape[0] == 0)
            continue;
        if (*settled >> axis & 1 && strides[axis] != value->strides[axis])
            return false;
        value->strides[axis] = strides[axis];
        *settled |= (uint32_t)1 << axis;
    }
    return true;
}

jt_status jt_table_plan(const jt_view *pieces, size_t count, int rank, jt_table *table,
                        jt_ragged_value *value, jt_error **err)
{
    for (int axis = 0; axis < rank; axis++)
        value->shape[axis] = count ? pieces[0].tensor.shape[axis] : 0;
    jt_strides_in_c_order(rank, value->shape, value->strides);

    bool uniform = true;
    uint32_t settled = 0;
    int64_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        uniform = uniform && shares_layout(&pieces[i], rank, value, &settled);
        if (__builtin_add_overflow(rows, pieces[i].tensor.shape[0], &rows))
            return jt_fail(err, JT_CAUSE_ARGUMENT_SHAPE,
                           "the arrays of a list have 2^63 rows or more between them" JT_FIX
                           "pass fewer");
    }
    value->head = (struct jt_ragged_head){
        .offset_type = JT_OFFSETS_INT64, .count = (long)count, .rows = rows};
    size_t words = 2 * count + 1 + (uniform ? 0 : 2 * (size_t)rank * count);
    *table = (jt_table){pieces, count, rank, uniform, words * sizeof(int64_t)};
    return JT_OK;
}

void jt_table_point(const jt_table *table, void *address, struct jt_ragged_head *head)
{
    head->pieces = address;
    head->offsets = (long *)address + table->count;
    head->layouts = table->uniform ? NULL : (long *)address + 2 * table->count + 1;
}

void jt_table_write(const jt_table *table, void *bytes)
{
    void **addresses = bytes;
    int64_t *offsets = (int64_t *)bytes + table->count, rows = 0;
    for (size_t i = 0; i < table->count; i++) {
        addresses[i] = jt_view_address(&table->pieces[i]);
        offsets[i] = rows;
        rows += table->pieces[i].tensor.shape[0];
    }
    offsets[table->count] = rows;

    int64_t *layout = offsets + table->count + 1, buffer[JT_MAX_RANK];
    size_t rank = (size_t)table->rank;
    for (size_t i = 0; !table->uniform && i < table->count; i++, layout += 2 * rank) {
        memcpy(layout, table->pieces[i].tensor.shape, rank * sizeof *layout);
        memcpy(layout + rank, jt_view_strides(&table->pieces[i], buffer), rank * sizeof *layout);
    }
}

/* The upload stays out of the graph, so that replays do not repeat it. */
static jt_status upload_for_graph(jt_context *context, const jt_table *table, void *to,
                                  jt_error **err)
{
    void *host = malloc(table->bytes);
    if (!host)
        return jt_no_memory(err);
    jt_table_write(table, host);
    jt_status status = jt_context_upload(context, to, host, table->bytes, err);
    free(host);
    return status;
}

jt_status jt_table_for_launch(const jt_work *work, const jt_view *pieces, size_t count, int rank,
                              jt_ragged_value *value, jt_block *blocks[2], jt_error **err)
{
    jt_context *context = work->scope.context;
    jt_table table;
    JT_TRY(jt_table_plan(pieces, count, rank, &table, value, err));
    JT_TRY(jt_pool_take(context, table.bytes, false, &blocks[0], err));
    void *address = blocks[0]->address;
    jt_table_point(&table, address, &value->head);

    if (!context->device->backend->streams) {
        jt_table_write(&table, address);
        return JT_OK;
    }
    if (work->captured)
        return upload_for_graph(context, &table, address, err);
    JT_TRY(jt_pool_take(context, table.bytes, true, &blocks[1], err));
    jt_table_write(&table, blocks[1]->address);
    return jt_work_copy(work, address, blocks[1]->address, table.bytes, err);
}
