#error "<cooperative_groups/memcpy_async.h> is not supported on the CPU back end"
