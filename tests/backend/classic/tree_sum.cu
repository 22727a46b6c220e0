// For blocks of any size, not only powers of two.
__global__ void tree_sum(const float *x, long n, double *total)
{
    extern __shared__ double partial[];
    int t = threadIdx.x;
    partial[t] = 0;
    for (long i = blockIdx.x * (long)blockDim.x + t; i < n; i += (long)gridDim.x * blockDim.x)
        partial[t] += x[i];
    for (int left = blockDim.x; left > 1; left = (left + 1) / 2) {
        __syncthreads();
        if (t < left / 2)
            partial[t] += partial[t + (left + 1) / 2];
    }
    if (t == 0)
        atomicAdd(total, partial[0]);
}
