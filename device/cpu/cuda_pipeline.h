#error "<cuda_pipeline.h> is not supported on the CPU back end"
