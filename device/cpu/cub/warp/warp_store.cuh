#error "<cub/warp/warp_store.cuh> is not supported on the CPU back end"
