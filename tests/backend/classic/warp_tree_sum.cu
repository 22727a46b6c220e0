constexpr int BLOCK = 128;

// Each warp sums whole rows in its own part of shared memory.
__global__ void warp_tree_sum(jt::array<const double, 2> x, double *sums)
{
    constexpr int WARPS = BLOCK / jt::warp_size;
    __shared__ double partial[WARPS][jt::warp_size];
    int lane = threadIdx.x % jt::warp_size, warp = threadIdx.x / jt::warp_size;
    double *own = partial[warp];
    for (long row = blockIdx.x * WARPS + warp; row < x.shape[0]; row += gridDim.x * WARPS) {
        own[lane] = 0;
        for (long i = lane; i < x.shape[1]; i += jt::warp_size)
            own[lane] += x(row, i);
        for (int half = jt::warp_size / 2; half > 0; half /= 2) {
            __syncwarp();
            if (lane < half)
                own[lane] += own[lane + half];
        }
        if (lane == 0)
            sums[row] = own[0];
        __syncwarp();
    }
}
