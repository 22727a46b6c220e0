#error "<cuda_fp8.h> is not supported on the CPU back end"
