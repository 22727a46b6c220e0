/* Finds the one device, and the one context on it, where a call's arrays live. */
#ifndef JT_ARRAY_PLACEMENT_H
#define JT_ARRAY_PLACEMENT_H

#include "array/view.h"
#include "backend/context.h"

typedef struct jt_placement {
    jt_runtime *runtime;
    jt_platform *platform; /* NULL until an array has been added */
    jt_site site;          /* no device yet if they were all empty and did not say which */
    jt_subject witness;    /* the array that settled it */
    jt_place trusted;      /* further arrays that claim this place need no look-up */
} jt_placement;

static inline jt_placement jt_placement_start(jt_runtime *runtime)
{
    return (jt_placement){.runtime = runtime, .trusted = {-1, -1}};
}

jt_status jt_placement_look_up(jt_placement *placement, jt_place place, const void *address,
                               jt_subject subject, jt_error **err);

/* `address` is NULL for an array with no elements. */
static inline jt_status jt_placement_add(jt_placement *placement, jt_place place,
                                         const void *address, jt_subject subject, jt_error **err)
{
    if (place.memory == placement->trusted.memory && place.index == placement->trusted.index &&
        placement->platform)
        return JT_OK;
    return jt_placement_look_up(placement, place, address, subject, err);
}

/* Also checks that the view makes sense. */
static inline jt_status jt_placement_add_view(jt_placement *placement, const jt_view *view,
                                              jt_subject subject, jt_error **err)
{
    int64_t count;
    JT_TRY(jt_view_count(view, subject, &count, err));
    return jt_placement_add(placement, view->tensor.place, count ? jt_view_address(view) : NULL,
                            subject, err);
}

jt_status jt_placement_add_site(jt_placement *placement, jt_site site, jt_subject subject,
                                jt_error **err);

/* Leaves the site without a device if no array was added. */
jt_status jt_placement_finish(jt_placement *placement, jt_site *out, jt_error **err);

/* The three steps, for a single view. */
jt_status jt_site_of(jt_runtime *runtime, const jt_view *view, jt_subject subject, jt_site *out,
                     jt_error **err);

#endif
