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
    return (jt_placement){.runtime = runtime};
}

/* `address` is NULL for an array with no elements. */
jt_status jt_placement_add(jt_placement *placement, jt_place place, const void *address,
                           jt_subject subject, jt_error **err);

/* If so, adding an array from there would change nothing. */
static inline bool jt_placement_trusts(const jt_placement *placement, jt_place place)
{
    return memcmp(&place, &placement->trusted, sizeof place) == 0 && placement->platform;
}

/* Also checks that the view makes sense. */
jt_status jt_placement_add_view(jt_placement *placement, const jt_view *view, jt_subject subject,
                                jt_error **err);

/* The same for each view of a list. */
static inline jt_status jt_placement_add_views(jt_placement *placement, const jt_view *views,
                                               size_t count, jt_subject list, jt_error **err)
{
    for (size_t i = 0; i < count; i++)
        if (!jt_placement_trusts(placement, views[i].tensor.place) || jt_view_size(&views[i]) < 0)
            JT_TRY(jt_placement_add_view(placement, &views[i], jt_subject_item(list, i), err));
    return JT_OK;
}

jt_status jt_placement_add_site(jt_placement *placement, jt_site site, jt_subject subject,
                                jt_error **err);

/* Leaves the site without a device if no array was added. */
jt_status jt_placement_finish(jt_placement *placement, jt_site *out, jt_error **err);

/* The driver hands out addresses in pages of 2 MiB, each within one context. Asking it about one
 * costs a twentieth of a launch, and programs use the same buffers over and over. */
static inline uintptr_t jt_page_of(uintptr_t address)
{
    return (address >> 21) + 1;
}

static inline atomic_uintptr_t *jt_page_slot(jt_device *device, uintptr_t address)
{
    return &device->own_pages[jt_page_of(address) % JT_OWN_PAGE_COUNT];
}

/* Whether the driver has placed that page on the device, and the device has shown no context but
 * its own. */
static inline bool jt_page_is_own(jt_device *device, uintptr_t address)
{
    return atomic_load_explicit(jt_page_slot(device, address), memory_order_relaxed) ==
               jt_page_of(address) &&
           !atomic_load_explicit(&device->has_foreign_context, memory_order_relaxed);
}

/* The three steps, for a single view. */
jt_status jt_site_of(jt_runtime *runtime, const jt_view *view, jt_subject subject, jt_site *out,
                     jt_error **err);

#endif
