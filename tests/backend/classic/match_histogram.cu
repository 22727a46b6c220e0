// Lanes that hold the same key elect one of them to add for all.
__global__ void match_histogram(const int *keys, long n, jt::array<int, 1> counts)
{
    long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
    jt::lane_mask busy = __ballot_sync(0xffffffff, i < n);
    if (i >= n)
        return;
    jt::lane_mask alike = __match_any_sync(busy, keys[i]);
    if (threadIdx.x % jt::warp_size == __ffsll(alike) - 1)
        atomicAdd(&counts(keys[i]), __popcll(alike));
}
