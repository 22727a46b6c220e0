#error "<cooperative_groups/reduce.h> is not supported on the CPU back end"
