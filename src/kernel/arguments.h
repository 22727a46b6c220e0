/* Checks each argument against its parameter, and writes the value that the kernel receives. */
#ifndef JT_KERNEL_ARGUMENTS_H
#define JT_KERNEL_ARGUMENTS_H

#include "array/table.h"
#include "kernel/signature.h"

/* One parameter of one launch. */
typedef struct jt_slot {
    const jt_signature *signature;
    size_t index;
    const jt_parameter *parameter;
    unsigned char *value;
} jt_slot;

/* "...; saxpy takes const float*" is written "..." JT_TAKES, with JT_TAKEN(slot) for its values. */
#define JT_TAKES "; %s takes %s"
#define JT_TAKEN(slot) \
    (slot)->signature->name, jt_signature_type((slot)->signature, (slot)->index).text

/* A list's value is left for jt_slot_put_ragged, once its table exists. */
jt_status jt_slot_fill(const jt_slot *slot, const jt_arg *arg, jt_error **err);
void jt_slot_put_ragged(const jt_slot *slot, const jt_ragged_value *value);
/* The error for an argument of the wrong kind altogether. */
jt_status jt_slot_mismatch(const jt_slot *slot, const jt_arg *arg, jt_error **err);

/* values.c: parameters that are passed by value. */
jt_status jt_slot_fill_value(const jt_slot *slot, const jt_arg *arg, jt_error **err);

#endif
