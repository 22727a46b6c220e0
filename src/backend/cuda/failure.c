/* Turns the driver's result codes into causes and fixes. */
#include "backend/cuda/driver.h"

static const char restart_fix[] =
    "find the kernel with JITNEY_CHECK=1 or compute-sanitizer: it may be an earlier one, or "
    "another library's. The process must be restarted to use this GPU again";

static const struct {
    jt_cu_result first, last;
    jt_cause cause;
    const char *fix;
} meanings[] = {
    {JT_CUDA_ERROR_OUT_OF_MEMORY, JT_CUDA_ERROR_OUT_OF_MEMORY, JT_CAUSE_DEVICE_OUT_OF_MEMORY,
     "free some GPU memory: other processes, and other libraries' caches, may hold it"},
    {JT_CUDA_ERROR_STUB_LIBRARY, JT_CUDA_ERROR_STUB_LIBRARY, JT_CAUSE_STUB_LIBRARY_LOADED,
     "take the toolkit's stubs folder off LD_LIBRARY_PATH"},
    {JT_CUDA_ERROR_DEVICE_UNAVAILABLE, JT_CUDA_ERROR_DEVICE_UNAVAILABLE, JT_CAUSE_DRIVER_FAILED,
     "the GPU may be in exclusive mode and in use by another process; see nvidia-smi"},
    {JT_CUDA_ERROR_INVALID_IMAGE, JT_CUDA_ERROR_INVALID_IMAGE, JT_CAUSE_DRIVER_TOO_OLD,
     "update the driver, or set JITNEY_TOOLKIT to a toolkit that is no newer than it"},
    {JT_CUDA_ERROR_NO_BINARY_FOR_GPU, JT_CUDA_ERROR_NO_BINARY_FOR_GPU, JT_CAUSE_NO_KERNEL_IMAGE,
     "remove -arch from the kernel's options, so that it is compiled for this GPU"},
    {JT_CUDA_ERROR_INVALID_HANDLE, JT_CUDA_ERROR_INVALID_HANDLE, JT_CAUSE_ARGUMENT_DEVICE,
     "pass a live stream of the device and context that hold the arrays"},
    {JT_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, JT_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
     JT_CAUSE_LAUNCH_SHAPE, "use smaller blocks, or give the kernel __launch_bounds__"},
    {JT_CUDA_ERROR_ILLEGAL_ADDRESS, JT_CUDA_ERROR_LAUNCH_TIMEOUT, JT_CAUSE_KERNEL_FAULT,
     restart_fix},
    {JT_CUDA_ERROR_ASSERT, JT_CUDA_ERROR_ASSERT, JT_CAUSE_KERNEL_FAULT, restart_fix},
    {JT_CUDA_ERROR_HARDWARE_STACK_ERROR, JT_CUDA_ERROR_LAUNCH_FAILED, JT_CAUSE_KERNEL_FAULT,
     restart_fix},
    {JT_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, JT_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE,
     JT_CAUSE_DRIVER_LIBRARY_MISMATCH,
     "reboot after a driver update, and take stray or compat copies of libcuda off "
     "LD_LIBRARY_PATH"},
    {JT_CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, JT_CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
     JT_CAUSE_GRAPH_CAPTURE,
     "while a graph is being captured, send work to the capturing stream and wait for nothing"},
};

jt_status jt_cuda_failure(const jt_cuda *cuda, jt_cu_result result, const char *action,
                          jt_error **err)
{
    const char *name = NULL, *text = NULL;
    if (cuda->api.error_name(result, &name) != JT_CUDA_SUCCESS || !name)
        name = "error";
    if (cuda->api.error_string(result, &text) != JT_CUDA_SUCCESS || !text)
        text = "no description";

    jt_cause cause = cuda->gpus ? JT_CAUSE_DEVICE_FAILED : JT_CAUSE_DRIVER_FAILED;
    const char *fix = "see whether nvidia-smi works, and what dmesg says about the driver";
    for (size_t i = 0; i < JT_COUNT(meanings); i++) {
        if (result >= meanings[i].first && result <= meanings[i].last) {
            cause = meanings[i].cause;
            fix = meanings[i].fix;
            break;
        }
    }
    return jt_fail(err, cause, "CUDA failed while %s: %s (%s, %u)" JT_FIX "%s", action, text, name,
                   result, fix);
}

jt_status jt_cuda_forked(jt_error **err)
{
    return jt_fail(
        err, JT_CAUSE_FORK_AFTER_INIT,
        "this process was forked after its parent had started CUDA, so it cannot use the "
        "GPU" JT_FIX "start workers with the \"spawn\" or \"forkserver\" method, or fork "
        "before the first use of the GPU");
}
