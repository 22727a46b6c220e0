#error "<cub/block/block_store.cuh> is not supported on the CPU back end"
