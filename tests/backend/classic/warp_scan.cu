__device__ long inclusive_in_warp(long value)
{
    for (int distance = 1; distance < jt::warp_size; distance *= 2) {
        long below = __shfl_up_sync(0xffffffff, value, distance);
        if (threadIdx.x % jt::warp_size >= distance)
            value += below;
    }
    return value;
}

// The inclusive sums of each row, which is as long as a block: a whole number of warps.
__global__ void warp_scan(jt::array<const long, 2> x, jt::array<long, 2> sums)
{
    __shared__ long totals[jt::warp_size];
    int lane = threadIdx.x % jt::warp_size, warp = threadIdx.x / jt::warp_size;
    long sum = inclusive_in_warp(x(blockIdx.x, threadIdx.x));
    if (lane == jt::warp_size - 1)
        totals[warp] = sum;
    __syncthreads();
    if (warp == 0)
        totals[lane] = inclusive_in_warp(lane < blockDim.x / jt::warp_size ? totals[lane] : 0);
    __syncthreads();
    sums(blockIdx.x, threadIdx.x) = sum + (warp > 0 ? totals[warp - 1] : 0);
}
