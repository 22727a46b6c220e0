#error "<cub/block/block_radix_sort.cuh> is not supported on the CPU back end"
