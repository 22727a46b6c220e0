#include "backend/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Reads one <length><identifier>, and returns what follows it or NULL. */
static const char *read_identifier(const char *at, bool *first, jt_text *out)
{
    if (*at == 'L') /* internal linkage */
        at++;
    if (!isdigit((unsigned char)*at))
        return NULL;
    char *name;
    size_t length = strtoul(at, &name, 10);
    if (strnlen(name, length) < length)
        return NULL;
    /* Anonymous namespaces, and the one that NVRTC puts round static names. */
    if (!jt_after(name, "_GLOBAL__N") && !jt_after(name, "_INTERNAL")) {
        jt_text_add(out, *first ? "" : "::");
        jt_text_append(out, name, length);
        *first = false;
    }
    return name + length;
}

bool jt_demangle_name(const char *symbol, jt_text *out)
{
    const char *at = jt_after(symbol, "_Z");
    if (!at) {
        jt_text_add(out, symbol);
        return true;
    }
    bool first = true;
    if (*at != 'N') {
        at = read_identifier(at, &first, out);
        return at && *at != 'I';
    }
    for (at++; at && *at != 'E';)
        at = read_identifier(at, &first, out);
    return at != NULL;
}
