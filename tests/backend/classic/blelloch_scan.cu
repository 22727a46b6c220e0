// The exclusive sums of each row, which is twice as long as a block: a power of two.
__global__ void blelloch_scan(jt::array<const int, 2> x, jt::array<int, 2> sums)
{
    extern __shared__ int tree[];
    int t = threadIdx.x, half = blockDim.x, n = 2 * half;
    tree[t] = x(blockIdx.x, t);
    tree[t + half] = x(blockIdx.x, t + half);
    for (int stride = 1; stride < n; stride *= 2) {
        __syncthreads();
        int right = 2 * stride * (t + 1) - 1;
        if (right < n)
            tree[right] += tree[right - stride];
    }
    if (t == 0)
        tree[n - 1] = 0;
    for (int stride = half; stride > 0; stride /= 2) {
        int right = 2 * stride * (t + 1) - 1;
        if (right < n) {
            int left_sum = tree[right - stride];
            tree[right - stride] = tree[right];
            tree[right] += left_sum;
        }
        __syncthreads();
    }
    sums(blockIdx.x, t) = tree[t];
    sums(blockIdx.x, t + half) = tree[t + half];
}
