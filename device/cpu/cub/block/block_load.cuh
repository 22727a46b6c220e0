#error "<cub/block/block_load.cuh> is not supported on the CPU back end"
