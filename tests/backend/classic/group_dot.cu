#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int TILE = 16;

__global__ void group_dot(const float *x, const float *y, long n, double *total)
{
    __shared__ double partial[1024 / TILE];
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<TILE> tile = cg::tiled_partition<TILE>(block);
    double sum = 0;
    for (long i = block.group_index().x * (long)block.size() + block.thread_rank(); i < n;
         i += (long)gridDim.x * block.size())
        sum += double(x[i]) * y[i];
    for (int distance = TILE / 2; distance > 0; distance /= 2)
        sum += tile.shfl_down(sum, distance);
    if (tile.thread_rank() == 0)
        partial[tile.meta_group_rank()] = sum;
    block.sync();
    if (block.thread_rank() == 0) {
        for (int i = 1; i < tile.meta_group_size(); i++)
            sum += partial[i];
        atomicAdd(total, sum);
    }
}
