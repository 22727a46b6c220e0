/* One public call's stay on a device: its context entered and its streams ordered.
 *
 *     jt_work work = jt_work_for(queue);
 *     status = jt_work_begin(&work, site, err);
 *     ...
 *     return jt_work_end(&work, status, err);
 */
#ifndef JT_BACKEND_WORK_H
#define JT_BACKEND_WORK_H

#include "backend/context.h"

typedef struct jt_work {
    const jt_queue *queue;
    jt_scope scope;
    jt_stream stream;
    bool captured; /* the work is being recorded into a graph, not run */
} jt_work;

static inline jt_work jt_work_for(const jt_queue *queue)
{
    bool readable = queue && queue->size >= sizeof *queue;
    return (jt_work){.queue = queue, .stream = readable ? queue->stream : NULL};
}

jt_status jt_work_begin(jt_work *work, jt_site site, jt_error **err);
/* Must be called, whether or not the work began. Returns `status`, unless that is JT_OK and
 * ending fails. */
jt_status jt_work_end(jt_work *work, jt_status status, jt_error **err);

/* Like jt_work_begin, for a call that will wait: refused during a capture, before anything has
 * been queued. `what` names the call, as in "reading an array back". */
jt_status jt_work_begin_waiting(jt_work *work, jt_site site, const char *what, jt_error **err);
jt_status jt_work_refuse_capture(const jt_work *work, const char *what, jt_error **err);

/* These act on the work's stream. */
jt_status jt_work_wait(const jt_work *work, jt_error **err);
jt_status jt_work_copy(const jt_work *work, void *to, const void *from, size_t bytes,
                       jt_error **err);
jt_status jt_work_read(const jt_work *work, void *host, const void *from, size_t bytes,
                       jt_error **err);
jt_status jt_work_zero(const jt_work *work, void *address, size_t bytes, jt_error **err);
void jt_work_hold(const jt_work *work, jt_release *release, void *user);

/* For calls that may end without a begin, which does this itself. */
jt_status jt_work_check_queue(const jt_work *work, jt_error **err);

#endif
