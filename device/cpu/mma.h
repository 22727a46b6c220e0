#error "<mma.h> is not supported on the CPU back end"
