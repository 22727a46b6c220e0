/* A build's lists of strings, each string followed by NUL and each list by an end mark; then its
 * code. The key covers this file, so the format may change freely. */
#include <string.h>

#include "kernel/build.h"

enum {
    ITEM = '+',
    END = '.'
};

static const size_t lists[] = {
    offsetof(jt_build, object.symbols),      offsetof(jt_build, object.descriptions),
    offsetof(jt_build, object.globals),      offsetof(jt_build, object.anchored),
    offsetof(jt_build, object.dependencies), offsetof(jt_build, stamps),
};

void jt_build_encode(const jt_build *build, jt_text *out)
{
    for (size_t i = 0; i < JT_COUNT(lists); i++) {
        const jt_strings *list = (const void *)((const char *)build + lists[i]);
        for (size_t item = 0; item < list->count; item++)
            jt_text_format(out, "%c%s%c", ITEM, list->items[item], '\0');
        jt_text_format(out, "%c", END);
    }
    jt_text_append(out, build->object.code.data, build->object.code.size);
}

bool jt_build_decode(const jt_text *bytes, jt_build *build)
{
    const char *data = jt_text_string(bytes);
    size_t at = 0;
    for (size_t i = 0; i < JT_COUNT(lists); i++) {
        jt_strings *list = (void *)((char *)build + lists[i]);
        for (; at < bytes->size && data[at] == ITEM; at += strlen(data + at) + 1)
            jt_strings_add(list, data + at + 1);
        if (at >= bytes->size || data[at++] != END || list->failed)
            return false;
    }
    jt_text_append(&build->object.code, data + at, bytes->size - at);
    return !build->object.code.failed && build->stamps.count == build->object.dependencies.count;
}
