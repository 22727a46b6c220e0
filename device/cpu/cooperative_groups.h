#error "<cooperative_groups.h> is not supported on the CPU back end"
