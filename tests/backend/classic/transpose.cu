constexpr int TILE = 32;

// A block is TILE threads wide, and of any height.
__global__ void transpose(jt::array<const float, 2> x, jt::array<float, 2> y)
{
    __shared__ float tile[TILE][TILE + 1];
    long top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    for (int i = threadIdx.y; i < TILE; i += blockDim.y)
        if (top + i < x.shape[0] && left + threadIdx.x < x.shape[1])
            tile[i][threadIdx.x] = x(top + i, left + threadIdx.x);
    __syncthreads();
    for (int i = threadIdx.y; i < TILE; i += blockDim.y)
        if (left + i < y.shape[0] && top + threadIdx.x < y.shape[1])
            y(left + i, top + threadIdx.x) = tile[threadIdx.x][i];
}
