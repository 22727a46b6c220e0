#error "<cooperative_groups/scan.h> is not supported on the CPU back end"
