#error "<cub/block/block_exchange.cuh> is not supported on the CPU back end"
