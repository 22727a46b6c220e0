/* Keeps things alive until queued work has finished with them, without waiting for it.
 * All these need the context entered, and a back end with streams. */
#ifndef JT_BACKEND_HOLDS_H
#define JT_BACKEND_HOLDS_H

#include "backend/runtime.h"

typedef struct jt_hold jt_hold;

typedef struct jt_holds {
    jt_hold *oldest, *newest; /* waiting for their events */
    jt_hold *spare;           /* with their events, for reuse */
    jt_hold *unwatched;       /* for graphs whose end the driver cannot report */
    struct jt_mailbox *mailbox;
    atomic_size_t waiting; /* those, and those that graphs have given back */
} jt_holds;

typedef void jt_release(void *user);

/* Calls `release` from a later poll: once `stream` has finished what it holds now, or with
 * `captured` once its graph is gone. It cannot fail: if need be it waits, or never releases. */
void jt_holds_add(jt_context *context, jt_stream stream, bool captured, jt_release *release,
                  void *user);
/* Releases what is due; with `wait`, everything that no graph holds. */
void jt_holds_poll(jt_context *context, bool wait);
/* Makes `then` wait for what `first` holds now. */
jt_status jt_holds_order(jt_context *context, jt_stream first, jt_stream then, jt_error **err);
void jt_holds_destroy(jt_context *context, bool context_alive);

#endif
