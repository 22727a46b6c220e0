constexpr int TILE = 16;

__global__ void matmul(jt::array<const float, 2> a, jt::array<const float, 2> b,
                       jt::array<float, 2> c)
{
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    long row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (long start = 0; start < a.shape[1]; start += TILE) {
        long across = start + threadIdx.x, down = start + threadIdx.y;
        tile_a[threadIdx.y][threadIdx.x] =
            row < a.shape[0] && across < a.shape[1] ? a(row, across) : 0;
        tile_b[threadIdx.y][threadIdx.x] =
            down < b.shape[0] && column < b.shape[1] ? b(down, column) : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += tile_a[threadIdx.y][k] * tile_b[k][threadIdx.x];
        __syncthreads();
    }
    if (row < c.shape[0] && column < c.shape[1])
        c(row, column) = sum;
}
