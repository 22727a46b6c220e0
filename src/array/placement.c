#include "array/placement.h"

static jt_status mixed(const jt_placement *placement, const char *place, jt_subject subject,
                       jt_error **err)
{
    const jt_device *device = placement->site.device;
    return jt_fail(err, JT_CAUSE_ARGUMENT_DEVICE,
                   "%s is on %s, but %s is on %s" JT_FIX
                   "move them to one device, for example with jitney.asarray(x, device=...)",
                   jt_subject_label(subject).text, place, jt_subject_label(placement->witness).text,
                   device ? device->name : placement->platform->backend->name);
}

static jt_status merge(jt_placement *placement, jt_platform *platform, jt_site site,
                       jt_subject subject, jt_error **err)
{
    jt_site *known = &placement->site;
    if (placement->platform && (platform != placement->platform ||
                                (site.device && known->device && site.device != known->device)))
        return mixed(placement, site.device ? site.device->name : platform->backend->name, subject,
                     err);
    if (site.native && known->native && site.native != known->native)
        return jt_fail(err, JT_CAUSE_ARGUMENT_DEVICE,
                       "%s and %s are on %s, but in different contexts" JT_FIX
                       "make all arrays in one context; with PyCUDA, import pycuda.autoprimaryctx "
                       "instead of pycuda.autoinit",
                       jt_subject_label(placement->witness).text, jt_subject_label(subject).text,
                       known->device->name);

    if (!placement->platform || (site.device && !known->device) || (site.native && !known->native))
        placement->witness = subject;
    placement->platform = platform;
    known->device = site.device ? site.device : known->device;
    known->native = site.native ? site.native : known->native;
    return JT_OK;
}

static jt_status ask_driver(jt_runtime *runtime, jt_platform *platform, jt_place place,
                            const void *address, jt_subject subject, jt_site *site, jt_error **err)
{
    /* Managed memory names device 0 wherever it is. */
    bool claimed = place.index != JT_ANY_INDEX && place.memory == platform->backend->memory;
    JT_TRY(jt_platform_device(runtime, platform, claimed ? place.index : 0, &site->device, err));
    if (!address) {
        site->device = claimed ? site->device : NULL;
        return JT_OK;
    }

    jt_residence residence;
    JT_TRY(platform->backend->streams->locate(platform->driver, address, &residence, err));
    if (!residence.known)
        return jt_fail(
            err, JT_CAUSE_ARGUMENT_ADDRESS,
            "%s is said to be on a GPU, but the driver does not know its address, %p" JT_FIX
            "it may be host memory, or have been freed",
            jt_subject_label(subject).text, address);
    if (claimed && residence.index != place.index)
        return jt_fail(err, JT_CAUSE_ARGUMENT_DEVICE,
                       "%s is said to be on %s, but its memory is on %s:%d" JT_FIX
                       "name the device that holds it",
                       jt_subject_label(subject).text, site->device->name, platform->backend->name,
                       residence.index);
    site->native = residence.context;
    return claimed ? JT_OK
                   : jt_platform_device(runtime, platform, residence.index, &site->device, err);
}

/* A context that the runtime has not been in yet may turn out to be foreign. */
static bool is_only_context(jt_site site)
{
    return !atomic_load_explicit(&site.device->has_foreign_context, memory_order_relaxed) &&
           (!site.native || jt_context_is_known(site));
}

jt_status jt_placement_add(jt_placement *placement, jt_place place, const void *address,
                           jt_subject subject, jt_error **err)
{

    jt_platform *platform;
    jt_site site = {0};
    JT_TRY(jt_platform_for_memory(placement->runtime, place.memory, &platform, err));
    bool on_host = !platform->backend->streams;
    if (on_host)
        JT_TRY(jt_platform_device(placement->runtime, platform, 0, &site.device, err));
    else
        JT_TRY(ask_driver(placement->runtime, platform, place, address, subject, &site, err));
    JT_TRY(merge(placement, platform, site, subject, err));

    /* One look-up serves all of a device's arrays, unless it has contexts to tell apart. */
    bool is_own = !on_host && address && place.memory == platform->backend->memory &&
                  place.index != JT_ANY_INDEX && is_only_context(site);
    if (on_host || is_own)
        placement->trusted = place;
    if (is_own)
        atomic_store_explicit(jt_page_slot(site.device, (uintptr_t)address),
                              jt_page_of((uintptr_t)address), memory_order_relaxed);
    return JT_OK;
}

jt_status jt_placement_add_view(jt_placement *placement, const jt_view *view, jt_subject subject,
                                jt_error **err)
{
    int64_t count;
    JT_TRY(jt_view_count(view, subject, &count, err));
    if (jt_placement_trusts(placement, view->tensor.place))
        return JT_OK;
    return jt_placement_add(placement, view->tensor.place, count ? jt_view_address(view) : NULL,
                            subject, err);
}

jt_status jt_placement_add_site(jt_placement *placement, jt_site site, jt_subject subject,
                                jt_error **err)
{
    jt_platform *platform;
    JT_TRY(jt_platform_for_memory(placement->runtime, site.device->place.memory, &platform, err));
    return merge(placement, platform, site, subject, err);
}

jt_status jt_placement_finish(jt_placement *placement, jt_site *out, jt_error **err)
{
    *out = placement->site;
    if (out->device || !placement->platform)
        return JT_OK;
    return jt_platform_device(placement->runtime, placement->platform, 0, &out->device, err);
}

jt_status jt_site_of(jt_runtime *runtime, const jt_view *view, jt_subject subject, jt_site *out,
                     jt_error **err)
{
    jt_placement placement = jt_placement_start(runtime);
    JT_TRY(jt_placement_add_view(&placement, view, subject, err));
    return jt_placement_finish(&placement, out, err);
}

jt_status jt_device_of(jt_runtime *runtime, const jt_view *view, jt_device **out, jt_error **err)
{
    jt_site site = {0};
    jt_status status = jt_site_of(runtime, view, jt_subject_named("the array"), &site, err);
    *out = site.device;
    return status;
}

jt_status jt_view_verify(jt_runtime *runtime, const jt_view *view, jt_error **err)
{
    jt_subject subject = jt_subject_named("the array");
    size_t bytes, allocated;
    jt_site site;
    JT_TRY(jt_view_bytes(view, subject, &bytes, err));
    JT_TRY(jt_site_of(runtime, view, subject, &site, err));

    const jt_streams *streams = site.device->backend->streams;
    uintptr_t base, first, end;
    if (!bytes || !streams ||
        !streams->extent(site.device->driver, jt_view_address(view), &base, &allocated))
        return JT_OK;
    jt_view_span(view, &first, &end);
    if (first >= base && end - base <= allocated)
        return JT_OK;
    return jt_fail(
        err, JT_CAUSE_ARGUMENT_ADDRESS,
        "the array spans %zu bytes from %p, which passes the end of its allocation of %zu "
        "bytes from %p" JT_FIX "correct its shape or its type",
        (size_t)(end - first), (void *)first, allocated, (void *)base);
}
