#error "<cub/block/block_adjacent_difference.cuh> is not supported on the CPU back end"
