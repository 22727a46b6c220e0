#error "<cub/warp/warp_reduce.cuh> is not supported on the CPU back end"
