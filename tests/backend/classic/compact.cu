// Moves each row's positive elements to its front, in order, and counts them.
__global__ void compact(jt::array<const float, 2> x, jt::array<float, 2> kept, int *counts)
{
    __shared__ int kept_in_warp[32];
    int lane = threadIdx.x % jt::warp_size, warp = threadIdx.x / jt::warp_size, count = 0;
    for (long first = 0; first < x.shape[1]; first += blockDim.x) {
        float value = first + threadIdx.x < x.shape[1] ? x(blockIdx.x, first + threadIdx.x) : 0;
        jt::lane_mask keepers = __ballot_sync(0xffffffff, value > 0);
        if (lane == 0)
            kept_in_warp[warp] = __popcll(keepers);
        __syncthreads();
        for (int i = 0; i < blockDim.x / jt::warp_size; i++) {
            if (i == warp && value > 0)
                kept(blockIdx.x, count + __popcll(keepers & ((jt::lane_mask(1) << lane) - 1))) =
                    value;
            count += kept_in_warp[i];
        }
        __syncthreads();
    }
    if (threadIdx.x == 0)
        counts[blockIdx.x] = count;
}
