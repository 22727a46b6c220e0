/* A set of strings. It starts zeroed and remembers a failed allocation, as jt_strings does. */
#ifndef JT_KERNEL_STRING_SET_H
#define JT_KERNEL_STRING_SET_H

#include <stdbool.h>

typedef struct jt_string_set {
    void *root;
    bool failed;
} jt_string_set;

/* Copies `string`. True if it was new. */
bool jt_string_set_add(jt_string_set *set, const char *string);
bool jt_string_set_has(const jt_string_set *set, const char *string);
void jt_string_set_free(jt_string_set *set);

#endif
