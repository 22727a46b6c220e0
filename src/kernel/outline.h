/* What a quick look at a source's tokens shows. It only saves compiles: the compiler checks every
 * name, and supplies every signature. */
#ifndef JT_KERNEL_OUTLINE_H
#define JT_KERNEL_OUTLINE_H

#include "base/text.h"

typedef struct jt_outline {
    jt_strings kernels; /* qualified names of the __global__ functions that are not templates */
    bool has_templates; /* some __global__ function is one */
    /* False where only the compiler can list the kernels: a __global__ in a macro or under an #if,
     * a name that occurs twice or is a macro, or a declaration of an unusual form. */
    bool certain;
    bool defines_stdint; /* it has its own typedef or alias of int64_t, uint8_t or the like */
} jt_outline;

jt_status jt_outline_scan(const char *text, jt_outline *out, jt_error **err);
void jt_outline_free(jt_outline *outline);

#endif
