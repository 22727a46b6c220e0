#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

const char *jt_library_bind(void *library, const jt_import *imports, size_t count, void *table)
{
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, imports[i].name);
        memcpy((char *)table + imports[i].offset, &address, sizeof address);
        if (!address && imports[i].required && !missing)
            missing = imports[i].name;
    }
    return missing;
}
