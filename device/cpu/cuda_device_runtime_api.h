#error "<cuda_device_runtime_api.h> is not supported on the CPU back end"
