// One pass of a radix sort on each row, which is as long as a block: keys with `bit` clear go
// first, and both kinds keep their order.
__global__ void radix_split(jt::array<const unsigned, 2> keys, int bit,
                            jt::array<unsigned, 2> split)
{
    __shared__ int clear_in_warp[32];
    int t = threadIdx.x, lane = t % jt::warp_size, warp = t / jt::warp_size;
    unsigned key = keys(blockIdx.x, t);
    bool clear = (key >> bit & 1) == 0;
    jt::lane_mask clear_lanes = __ballot_sync(0xffffffff, clear);
    if (lane == 0)
        clear_in_warp[warp] = __popcll(clear_lanes);
    int all_clear = __syncthreads_count(clear);
    int clear_before = __popcll(clear_lanes & ((jt::lane_mask(1) << lane) - 1));
    for (int i = 0; i < warp; i++)
        clear_before += clear_in_warp[i];
    split(blockIdx.x, clear ? clear_before : all_clear + t - clear_before) = key;
}
