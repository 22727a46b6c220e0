#include "pairwise/kernels.h"

#include <stdlib.h>

#include "kernel/kernel.h"

/* A list that only grows. Two threads may add the same variant, which costs only its source. */
struct jt_pairwise_kernels {
    _Atomic(jt_generated *) first;
};

struct jt_pairwise_kernels *jt_pairwise_kernels_create(void)
{
    return calloc(1, sizeof(struct jt_pairwise_kernels));
}

static void free_generated(jt_generated *generated)
{
    jt_kernel_free(generated->reduce);
    jt_kernel_free(generated->merge);
    free(generated);
}

void jt_pairwise_kernels_free(struct jt_pairwise_kernels *kernels)
{
    for (jt_generated *next, *generated = kernels ? atomic_load(&kernels->first) : NULL; generated;
         generated = next) {
        next = generated->next;
        free_generated(generated);
    }
    free(kernels);
}

static jt_status generate(const jt_pairwise *pairwise, jt_generated *generated, jt_error **err)
{
    jt_text text = {0};
    jt_module *module = NULL;
    jt_status status = jt_pairwise_source(pairwise, generated, &text, err);
    jt_source source = jt_source_text(text.data);
    if (status == JT_OK)
        status = text.failed ? jt_no_memory(err)
                             : jt_module_open(pairwise->runtime, &source, true, &module, err);
    if (status == JT_OK)
        status = jt_module_kernel(module, "reduce_pairs", &generated->reduce, err);
    if (status == JT_OK)
        status = jt_module_kernel(module, "merge_shares", &generated->merge, err);
    jt_module_free(module);
    jt_text_free(&text);
    return status;
}

jt_status jt_pairwise_kernels_get(jt_pairwise *pairwise, const jt_variant *variant,
                                  const jt_generated **out, jt_error **err)
{
    _Atomic(jt_generated *) *first = &pairwise->kernels->first;
    for (*out = atomic_load(first); *out; *out = (*out)->next)
        if (jt_variant_equal(&(*out)->variant, variant))
            return JT_OK;

    jt_generated *generated = calloc(1, sizeof *generated);
    if (!generated)
        return jt_no_memory(err);
    generated->variant = *variant;
    jt_status status = generate(pairwise, generated, err);
    if (status != JT_OK) {
        free_generated(generated);
        return status;
    }
    while (!atomic_compare_exchange_weak(first, &generated->next, generated))
        continue;
    *out = generated;
    return JT_OK;
}
