#error "<curand.h> is not supported on the CPU back end"
