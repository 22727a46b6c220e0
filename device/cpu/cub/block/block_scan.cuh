#error "<cub/block/block_scan.cuh> is not supported on the CPU back end"
