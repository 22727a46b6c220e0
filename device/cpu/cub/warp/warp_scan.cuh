#error "<cub/warp/warp_scan.cuh> is not supported on the CPU back end"
