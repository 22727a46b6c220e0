#include "kernel/builtin.h"

#include <stdlib.h>
#include <string.h>

#include "backend/embedded.h"
#include "kernel/kernel.h"

typedef struct jt_builtin {
    struct jt_builtin *next;
    const jt_embedded_file *file;
    jt_kernel *kernel;
} jt_builtin;

static jt_status find_or_add(jt_runtime *runtime, const jt_embedded_file *file, const char *name,
                             jt_kernel **out, jt_error **err)
{
    for (const jt_builtin *builtin = runtime->builtins; builtin; builtin = builtin->next) {
        if (builtin->file == file && strcmp(builtin->kernel->name, name) == 0) {
            *out = builtin->kernel;
            return JT_OK;
        }
    }
    jt_source source = jt_source_text(file->text);
    JT_TRY(jt_kernel_open(runtime, &source, name, out, err));
    jt_builtin *builtin = malloc(sizeof *builtin);
    if (!builtin) {
        jt_kernel_free(*out);
        return jt_no_memory(err);
    }
    *builtin = (jt_builtin){runtime->builtins, file, *out};
    runtime->builtins = builtin;
    return JT_OK;
}

jt_status jt_builtin_kernel(jt_runtime *runtime, const char *file, const char *name,
                            jt_kernel **out, jt_error **err)
{
    const jt_embedded_file *found = jt_embedded_files;
    while (found->path && strcmp(found->path, file) != 0)
        found++;
    if (!found->path)
        return jt_fail(err, JT_CAUSE_SOURCE_UNREADABLE, "this build of jitney lacks %s", file);
    jt_lock_take(&runtime->lock);
    jt_status status = find_or_add(runtime, found, name, out, err);
    jt_lock_give(&runtime->lock);
    return status;
}

void jt_builtins_free(jt_runtime *runtime)
{
    for (jt_builtin *builtin; (builtin = runtime->builtins);) {
        runtime->builtins = builtin->next;
        jt_kernel_free(builtin->kernel);
        free(builtin);
    }
}
