#include "kernel/guard.h"

#include <stdio.h>
#include <string.h>

static bool is_guarded(const jt_parameter *parameter)
{
    return parameter->form == JT_FORM_ARRAY || parameter->form == JT_FORM_RAGGED;
}

static size_t report_bytes(const jt_signature *signature)
{
    size_t largest = 0;
    for (size_t i = 0; i < signature->count; i++)
        if (is_guarded(&signature->parameters[i]) &&
            signature->parameters[i].element.size > largest)
            largest = signature->parameters[i].element.size;
    return JT_SINK_OFFSET + largest;
}

static void arm(const jt_signature *signature, void *const *values, void *report)
{
    for (size_t i = 0; i < signature->count; i++) {
        const jt_parameter *parameter = &signature->parameters[i];
        if (!is_guarded(parameter))
            continue;
        size_t head =
            parameter->form == JT_FORM_ARRAY ? sizeof(void *) : sizeof(struct jt_ragged_head);
        struct jt_guard guard = {report, (int)i, 0, -1};
        memcpy((char *)values[i] + head + 2 * (size_t)parameter->rank * sizeof(long), &guard,
               sizeof guard);
    }
}

static jt_status describe(const jt_signature *signature, const struct jt_bad_index *bad,
                          jt_error **err)
{
    char what[160];
    if (bad->axis == JT_AXIS_PIECE)
        snprintf(what, sizeof what, "asked for piece %ld of argument %d, which has %ld", bad->index,
                 bad->argument + 1, bad->extent);
    else if (bad->axis == JT_AXIS_ROW)
        snprintf(what, sizeof what, "located row %ld of argument %d, which has %ld", bad->index,
                 bad->argument + 1, bad->extent);
    else if (bad->piece >= 0)
        snprintf(what, sizeof what,
                 "used index %ld on axis %ld of piece %ld of argument %d, where the extent is %ld",
                 bad->index, bad->axis, bad->piece, bad->argument + 1, bad->extent);
    else
        snprintf(what, sizeof what,
                 "used index %ld on axis %ld of argument %d, where the extent is %ld", bad->index,
                 bad->axis, bad->argument + 1, bad->extent);
    return jt_fail(
        err, JT_CAUSE_INDEX_OUT_OF_BOUNDS,
        "%s %s, in block (%u, %u, %u), thread (%u, %u, %u)" JT_FIX
        "compare the index with the shape first; a launch often has more threads than elements",
        signature->name, what, bad->block[0], bad->block[1], bad->block[2], bad->thread[0],
        bad->thread[1], bad->thread[2]);
}

static jt_status run(const jt_work *work, const jt_binding *binding, const jt_dispatch *dispatch,
                     const jt_block *report, jt_error **err)
{
    jt_device *device = binding->context->device;
    arm(binding->signature, dispatch->arguments, report->address);
    JT_TRY(jt_work_zero(work, report->address, report->bytes, err));

    /* A bad index is the likelier root of a failure that follows it, such as an assertion's. */
    jt_error *failure = NULL;
    struct jt_bad_index bad = {0};
    jt_status status = device->backend->launch(device->driver, binding->function.handle, dispatch,
                                               work->stream, &failure);
    jt_status read =
        jt_work_read(work, &bad, report->address, sizeof bad, status == JT_OK ? err : NULL);
    if (read == JT_OK && bad.claimed) {
        jt_error_free(failure);
        return describe(binding->signature, &bad, err);
    }
    return status == JT_OK ? read : jt_error_pass(failure, err);
}

jt_status jt_launch_guarded(const jt_work *work, const jt_binding *binding,
                            const jt_dispatch *dispatch, jt_error **err)
{
    jt_block *report;
    JT_TRY(jt_pool_take(binding->context, report_bytes(binding->signature), false, &report, err));
    jt_status status = run(work, binding, dispatch, report, err);
    jt_pool_put_after(report, work->stream, false);
    return status;
}
