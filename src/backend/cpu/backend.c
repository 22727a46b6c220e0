/* The CPU back end's table, with its settings and memory operations. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/crew.h"
#include "base/environment.h"
#include "toolchain/host_cpu.h"

enum {
    ALIGNMENT = 256,
    HUGE_PAGE = 2 << 20
};

static jt_status create(const jt_settings *settings, jt_driver **out, jt_error **err)
{
    jt_cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return jt_no_memory(err);
    cpu->settings = settings;
    jt_lock_init(&cpu->lock);
    pthread_mutex_init(&cpu->teams.lock, NULL);
    *out = (jt_driver *)cpu;
    return JT_OK;
}

static void destroy(jt_driver *driver)
{
    jt_cpu *cpu = (jt_cpu *)driver;
    jt_crew_free(atomic_load(&cpu->crew));
    jt_teams_free(&cpu->teams);
    jt_host_compiler_free(&cpu->host);
    free((char *)cpu->compiler.identity);
    free(cpu);
}

static jt_status read_warp_size(long *size, jt_error **err)
{
    const char *text = jt_env("JITNEY_CPU_WARP");
    *size = text && strcmp(text, "64") == 0 ? 64 : 32;
    if (!text || *size == 64 || strcmp(text, "32") == 0)
        return JT_OK;
    return jt_fail(err, JT_CAUSE_SETTING_INVALID,
                   "JITNEY_CPU_WARP is \"%s\"" JT_FIX "unset it, or set it to 32 or 64", text);
}

static jt_status open_cpu(jt_driver *driver, int *device_count, jt_error **err)
{
    jt_cpu *cpu = (jt_cpu *)driver;
    *device_count = 1;
    cpu->thread_count = jt_host_core_count();
    JT_TRY(jt_env_integer("JITNEY_CPU_THREADS", 1, 4096, &cpu->thread_count, err));
    JT_TRY(jt_env_integer("JITNEY_CPU_SEED", 0, INT64_MAX, &cpu->seed, err));
    jt_log(&cpu->settings->logger, "the CPU back end uses %ld threads", cpu->thread_count);
    return JT_OK;
}

/* The limits are an H100's, so that a launch which passes here also does there. */
static jt_status describe(jt_driver *driver, int index, jt_device_info *info, jt_error **err)
{
    (void)index;
    long warp_size;
    JT_TRY(read_warp_size(&warp_size, err));
    *info = (jt_device_info){
        .arch = "cpu",
        .max_grid = {INT32_MAX, 65535, 65535},
        .max_block = {1024, 1024, 64},
        .max_span = INT64_MAX,
        .max_threads = 1024,
        .max_shared_bytes = JT_CPU_SHARED_BYTES,
        .warp_size = (int)warp_size,
        .matrix_rate = warp_size == 32 ? 8 : 0, /* a model of one, for tests */
        .processors = 4 * (int)((const jt_cpu *)driver)->thread_count,
        .host_threads = (int)((const jt_cpu *)driver)->thread_count,
    };
    jt_text model = {0};
    jt_host_cpu_model(&model);
    snprintf(info->model, sizeof info->model, "%s", jt_text_string(&model));
    jt_text_free(&model);
    return JT_OK;
}

static jt_status find_compiler(jt_cpu *cpu, jt_error **err)
{
    static const jt_strings no_dirs = {0};
    JT_TRY(read_warp_size(&cpu->warp_size, err));
    jt_host_compiler host;
    JT_TRY(jt_host_compiler_find(&cpu->settings->search_dirs, &cpu->settings->logger, &host, err));
    char *identity = jt_format("%s warp %ld", host.identity, cpu->warp_size);
    if (!identity) {
        jt_host_compiler_free(&host);
        return jt_no_memory(err);
    }
    cpu->host = host;
    cpu->compiler = (jt_compiler){host.command.items[0], identity, &no_dirs};
    return JT_OK;
}

static jt_status choose_compiler(jt_driver *driver, const char *arch, bool to_run,
                                 const jt_compiler **out, jt_error **err)
{
    (void)to_run;
    if (strcmp(arch, "cpu") != 0)
        return jt_fail(err, JT_CAUSE_ARCH_UNKNOWN,
                       "\"%s\" is not an architecture" JT_FIX "use \"cpu\"", arch);
    jt_cpu *cpu = (jt_cpu *)driver;
    jt_lock_take(&cpu->lock);
    jt_status status = cpu->compiler.identity ? JT_OK : find_compiler(cpu, err);
    jt_lock_give(&cpu->lock);
    *out = &cpu->compiler;
    return status;
}

static jt_status compile(jt_driver *driver, const jt_compiler *compiler, const char *arch,
                         const jt_unit *unit, const jt_names *names, jt_object *out, jt_error **err)
{
    (void)compiler, (void)arch;
    return jt_cpu_compile((jt_cpu *)driver, unit, names, out, err);
}

static jt_status allocate(jt_driver *driver, size_t bytes, bool staging, void **address,
                          jt_error **err)
{
    (void)driver, (void)staging;
    bool huge = bytes >= (size_t)2 * HUGE_PAGE;
    if (posix_memalign(address, huge ? HUGE_PAGE : ALIGNMENT, bytes) != 0)
        return jt_fail(err, JT_CAUSE_HOST_OUT_OF_MEMORY,
                       "the host has no room for %zu bytes" JT_FIX "free some memory", bytes);
    if (huge)
        madvise(*address, bytes, MADV_HUGEPAGE);
    return JT_OK;
}

static void release(jt_driver *driver, void *address, bool staging)
{
    (void)driver, (void)staging;
    free(address);
}

static jt_status copy(jt_driver *driver, void *to, const void *from, size_t bytes, jt_stream stream,
                      jt_error **err)
{
    (void)driver, (void)stream, (void)err;
    memmove(to, from, bytes);
    return JT_OK;
}

static jt_status zero(jt_driver *driver, void *address, size_t bytes, jt_stream stream,
                      jt_error **err)
{
    (void)driver, (void)stream, (void)err;
    memset(address, 0, bytes);
    return JT_OK;
}

const jt_backend jt_cpu_backend = {
    .name = "cpu",
    .memory = JT_MEMORY_HOST,
    .arch_prefix = "cpu",
    .create = create,
    .destroy = destroy,
    .open = open_cpu,
    .describe = describe,
    .choose_compiler = choose_compiler,
    .compile = compile,
    .load = jt_cpu_load,
    .unload = jt_cpu_unload,
    .function = jt_cpu_function,
    .variable = jt_cpu_symbol,
    .launch = jt_cpu_launch,
    .spread = jt_cpu_spread,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .zero = zero,
};
