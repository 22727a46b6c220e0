__device__ double warp_sum(double value)
{
    for (int distance = jt::warp_size / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xffffffff, value, distance);
    return value;
}

__global__ void shuffle_sum(const float *x, long n, double *total)
{
    __shared__ double partial[32];
    double sum = 0;
    for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < n;
         i += (long)gridDim.x * blockDim.x)
        sum += x[i];
    sum = warp_sum(sum);
    if (threadIdx.x % jt::warp_size == 0)
        partial[threadIdx.x / jt::warp_size] = sum;
    __syncthreads();
    if (threadIdx.x < jt::warp_size) {
        sum = warp_sum(threadIdx.x < blockDim.x / jt::warp_size ? partial[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            atomicAdd(total, sum);
    }
}
