#error "<curand_kernel.h> is not supported on the CPU back end"
