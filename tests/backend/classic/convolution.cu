constexpr int TILE = 12, RADIUS = 2, SPAN = 2 * RADIUS + 1, PADDED = TILE + 2 * RADIUS;

__constant__ float weights[SPAN][SPAN];

__global__ void convolution(jt::array<const float, 2> image, jt::array<float, 2> filtered)
{
    __shared__ float tile[PADDED][PADDED];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    for (int i = threadIdx.y * TILE + threadIdx.x; i < PADDED * PADDED; i += TILE * TILE) {
        int row = top + i / PADDED - RADIUS, column = left + i % PADDED - RADIUS;
        bool inside = row >= 0 && column >= 0 && row < image.shape[0] && column < image.shape[1];
        tile[i / PADDED][i % PADDED] = inside ? image(row, column) : 0;
    }
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < SPAN; i++)
        for (int j = 0; j < SPAN; j++)
            sum += weights[i][j] * tile[threadIdx.y + i][threadIdx.x + j];
    if (top + threadIdx.y < image.shape[0] && left + threadIdx.x < image.shape[1])
        filtered(top + threadIdx.y, left + threadIdx.x) = sum;
}
