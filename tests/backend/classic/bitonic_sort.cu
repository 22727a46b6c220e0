// Sorts each row, which is twice as long as a block: a power of two.
__global__ void bitonic_sort(jt::array<const float, 2> x, jt::array<float, 2> sorted)
{
    extern __shared__ float row[];
    int t = threadIdx.x, half = blockDim.x;
    row[t] = x(blockIdx.x, t);
    row[t + half] = x(blockIdx.x, t + half);
    __syncthreads();
    for (int run = 2; run <= 2 * half; run *= 2)
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int low = 2 * t - t % distance, high = low + distance;
            float a = row[low], b = row[high];
            if ((a > b) == ((low & run) == 0)) {
                row[low] = b;
                row[high] = a;
            }
            __syncthreads();
        }
    sorted(blockIdx.x, t) = row[t];
    sorted(blockIdx.x, t + half) = row[t + half];
}
