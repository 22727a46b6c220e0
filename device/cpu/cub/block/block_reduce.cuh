#error "<cub/block/block_reduce.cuh> is not supported on the CPU back end"
