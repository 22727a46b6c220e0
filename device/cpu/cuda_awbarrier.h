#error "<cuda_awbarrier.h> is not supported on the CPU back end"
