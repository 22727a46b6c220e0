/* Loads and starts the driver, and tells a machine with no GPU from one whose GPU is unusable. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/driver.h"
#include "base/environment.h"
#include "base/library.h"
#include "toolchain/nvidia_driver.h"

enum {
    OLDEST_DRIVER = 11000
};

static const jt_import imports[] = {
#define X(field, name, required, parameters) {#name, offsetof(jt_cuda_api, field), required},
    JT_CUDA_SYMBOLS(X)
#undef X
};

/* Leaves the library NULL, with no error, on a machine without a GPU. */
static jt_status load_library(jt_cuda *cuda, jt_error **err)
{
    if ((cuda->library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)))
        return JT_OK;
    char reason[256];
    snprintf(reason, sizeof reason, "%s", dlerror());

    jt_strings paths = {0};
    jt_nvidia_driver_candidates(NULL, &paths);
    for (size_t i = 0; i < paths.count && !cuda->library; i++)
        cuda->library = dlopen(paths.items[i], RTLD_NOW | RTLD_LOCAL);
    jt_strings_free(&paths);
    if (cuda->library || !jt_nvidia_gpu_present(NULL))
        return JT_OK;
    return jt_fail(
        err, JT_CAUSE_DRIVER_MISSING,
        "this machine has an NVIDIA GPU, but its driver cannot be loaded: %s" JT_FIX
        "install NVIDIA's driver, or start the container with --gpus all; or ask for the "
        "device \"cpu\"",
        reason);
}

static jt_status bind_library(jt_cuda *cuda, jt_error **err)
{
    const char *missing = jt_library_bind(cuda->library, imports, JT_COUNT(imports), &cuda->api);
    /* A stub library gives no version, and cuInit says what it is. */
    bool has_version =
        cuda->api.driver_version && cuda->api.driver_version(&cuda->version) == JT_CUDA_SUCCESS;
    if (!missing && (!has_version || cuda->version >= OLDEST_DRIVER))
        return JT_OK;
    return jt_fail(
        err, JT_CAUSE_DRIVER_TOO_OLD,
        "NVIDIA's driver is for CUDA %d.%d%s%s, and jitney needs one for 11.0 or later" JT_FIX
        "update the driver to release 450.80 or later",
        cuda->version / 1000, cuda->version % 1000 / 10, missing ? " and lacks " : "",
        missing ? missing : "");
}

/* JT_OK where the failure only means that there is no GPU. */
static jt_status explain_init(const jt_cuda *cuda, jt_cu_result result, jt_error **err)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    bool none_seen = result == JT_CUDA_ERROR_NO_DEVICE || result == JT_CUDA_ERROR_INVALID_DEVICE;
    if (result == JT_CUDA_ERROR_NOT_INITIALIZED)
        return jt_cuda_forked(err);
    if (visible && none_seen)
        return jt_fail(err, JT_CAUSE_NO_VISIBLE_DEVICE,
                       "CUDA_VISIBLE_DEVICES is \"%s\", which leaves no GPU" JT_FIX
                       "unset it, or use a number that nvidia-smi -L shows; an empty value chooses "
                       "the CPU",
                       visible);
    if (jt_nvidia_access_denied(NULL))
        return jt_fail(err, JT_CAUSE_DEVICE_PERMISSION,
                       "this user may not open the GPU's device files" JT_FIX
                       "join the group that owns /dev/nvidia*, and log in again");
    if ((none_seen || result == JT_CUDA_ERROR_STUB_LIBRARY) && !jt_nvidia_gpu_present(NULL))
        return JT_OK;
    if (none_seen)
        return jt_fail(err, JT_CAUSE_DRIVER_MISSING,
                       "this machine has an NVIDIA GPU, but the driver sees none" JT_FIX
                       "see whether nvidia-smi works; the kernel module may need rebuilding or a "
                       "reboot");
    return jt_cuda_failure(cuda, result, "starting the driver", err);
}

static jt_status list_gpus(jt_cuda *cuda, jt_error **err)
{
    int count = 0;
    JT_TRY(jt_cuda_check(cuda, cuda->api.device_count(&count), "counting GPUs", err));
    jt_cuda_gpu *gpus = calloc((size_t)count + 1, sizeof *gpus);
    if (!gpus)
        return jt_no_memory(err);
    for (int i = 0; i < count; i++) {
        jt_cu_result result = cuda->api.device_get(&gpus[i].handle, i);
        if (result != JT_CUDA_SUCCESS) {
            free(gpus);
            return jt_cuda_failure(cuda, result, "opening a GPU", err);
        }
    }
    cuda->gpus = gpus;
    cuda->gpu_count = count;
    return JT_OK;
}

static jt_status start(jt_cuda *cuda, jt_error **err)
{
    const jt_logger *logger = &cuda->settings->logger;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && jt_hides_every_gpu(visible)) {
        jt_log(logger, "CUDA_VISIBLE_DEVICES=\"%s\" hides every NVIDIA GPU", visible);
        return JT_OK;
    }
    if (!cuda->library)
        JT_TRY(load_library(cuda, err));
    if (!cuda->library) {
        jt_log(logger, "no NVIDIA driver and no NVIDIA GPU");
        return JT_OK;
    }
    JT_TRY(bind_library(cuda, err));
    jt_cu_result result = cuda->api.init(0);
    if (result != JT_CUDA_SUCCESS) {
        jt_log(logger, "NVIDIA's driver did not start: error %u", result);
        return explain_init(cuda, result, err);
    }
    cuda->fork_generation = jt_fork_generation();
    jt_log(logger, "NVIDIA's driver is for CUDA %d.%d", cuda->version / 1000,
           cuda->version % 1000 / 10);
    return list_gpus(cuda, err);
}

jt_status jt_cuda_open(jt_driver *driver, int *device_count, jt_error **err)
{
    jt_cuda *cuda = jt_cuda_of(driver);
    if (!cuda->gpus)
        JT_TRY(start(cuda, err));
    *device_count = cuda->gpu_count;
    return JT_OK;
}

jt_status jt_cuda_explain_absence(jt_driver *driver, jt_error **err)
{
    (void)driver;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible || !jt_hides_every_gpu(visible))
        return JT_OK;
    return jt_fail(err, JT_CAUSE_NO_VISIBLE_DEVICE,
                   "no GPU is visible, and CUDA_VISIBLE_DEVICES is \"%s\"" JT_FIX
                   "unset that variable, or use the device \"cpu\"",
                   visible);
}

typedef struct attribute_reader {
    const jt_cuda *cuda;
    int device;
    jt_cu_result result; /* the first failure */
} attribute_reader;

static int attribute(attribute_reader *reader, unsigned which)
{
    int value = 0;
    if (reader->result == JT_CUDA_SUCCESS)
        reader->result = reader->cuda->api.device_attribute(&value, which, reader->device);
    return value;
}

/* Only the data-centre chips always do float16 far faster than float32. */
static int matrix_rate(int major, int minor)
{
    bool is_data_centre = major == 9 || major == 10 || (major == 8 && minor == 0);
    return is_data_centre ? 8 : major >= 8 ? 2 : 0;
}

jt_status jt_cuda_describe(jt_driver *driver, int index, jt_device_info *info, jt_error **err)
{
    const jt_cuda *cuda = jt_cuda_of(driver);
    attribute_reader gpu = {cuda, cuda->gpus[index].handle, JT_CUDA_SUCCESS};
    gpu.result = cuda->api.device_name(info->model, sizeof info->model - 1, gpu.device);
    if (gpu.result == JT_CUDA_SUCCESS)
        gpu.result = cuda->api.device_memory(&info->memory_bytes, gpu.device);

    int major = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    snprintf(info->arch, sizeof info->arch, "sm_%d%d", major, minor);
    for (unsigned axis = 0; axis < 3; axis++) {
        info->max_grid[axis] = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
        info->max_block[axis] = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
    }
    info->max_span = INT64_MAX;
    info->max_threads = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    int usual = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    int most = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    info->max_shared_bytes = most > usual ? most : usual;
    info->warp_size = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    info->matrix_rate = matrix_rate(major, minor);
    info->processors = attribute(&gpu, JT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    return jt_cuda_check(cuda, gpu.result, "reading a GPU's properties", err);
}

/* The library stays loaded: it has threads of its own. */
void jt_cuda_close(jt_cuda *cuda)
{
    for (int i = 0; i < cuda->gpu_count && cuda->fork_generation == jt_fork_generation(); i++)
        if (atomic_load(&cuda->gpus[i].primary))
            cuda->api.primary_release(cuda->gpus[i].handle);
    free(cuda->gpus);
}
