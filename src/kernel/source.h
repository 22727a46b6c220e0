/* Checks a user's source, options and names, before any of it reaches generated code. */
#ifndef JT_KERNEL_SOURCE_H
#define JT_KERNEL_SOURCE_H

#include "backend/unit.h"
#include "base/hash.h"
#include "kernel/includes.h"
#include "kernel/outline.h"

typedef struct jt_checked_source {
    jt_unit unit;
    jt_outline outline;
    jt_digest digest; /* of the unit, without the files that it includes */
    bool checks_indices;
} jt_checked_source;

/* `out` starts zeroed, and is to be freed whatever the outcome. */
jt_status jt_source_read(const jt_source *source, jt_checked_source *out, jt_error **err);
void jt_source_free(jt_checked_source *source);

/* Looks at the included files as they are now. */
jt_status jt_source_includes(const jt_checked_source *source, const jt_strings *system_dirs,
                             jt_includes *out, jt_error **err);

/* Gives the name of a kernel or a variable without needless blanks or a leading "::". */
jt_status jt_name_read(const char *name, char **out, jt_error **err);

/* options.c. Sorts the options into the unit's lists and into directives for `preamble`. */
jt_status jt_options_read(const jt_source *source, jt_unit *unit, jt_text *preamble,
                          jt_error **err);

#endif
