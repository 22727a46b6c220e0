#error "<cub/cub.cuh> is not supported on the CPU back end"
