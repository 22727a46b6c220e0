#include "kernel/string_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

bool jt_string_set_add(jt_string_set *set, const char *string)
{
    if (jt_string_set_has(set, string))
        return false;
    char *copy = strdup(string);
    if (copy && tsearch(copy, &set->root, compare))
        return true;
    free(copy);
    set->failed = true;
    return false;
}

bool jt_string_set_has(const jt_string_set *set, const char *string)
{
    return tfind(string, &set->root, compare) != NULL;
}

void jt_string_set_free(jt_string_set *set)
{
    tdestroy(set->root, free);
    *set = (jt_string_set){0};
}
