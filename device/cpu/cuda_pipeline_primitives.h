#error "<cuda_pipeline_primitives.h> is not supported on the CPU back end"
