// The inclusive sums of each row, which is as long as a block.
__global__ void hillis_steele_scan(jt::array<const float, 2> x, jt::array<float, 2> sums)
{
    extern __shared__ float row[];
    int t = threadIdx.x;
    float sum = x(blockIdx.x, t);
    for (int distance = 1; distance < blockDim.x; distance *= 2) {
        row[t] = sum;
        __syncthreads();
        if (t >= distance)
            sum += row[t - distance];
        __syncthreads();
    }
    sums(blockIdx.x, t) = sum;
}
