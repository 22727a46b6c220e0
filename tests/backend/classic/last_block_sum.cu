constexpr int BLOCK = 64;

// The result is thread 0's.
__device__ double block_sum(double value)
{
    __shared__ double partial[BLOCK];
    partial[threadIdx.x] = value;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    return partial[threadIdx.x];
}

// Sums each row in one launch: the last of a row's blocks to finish adds up the blocks' sums.
__global__ void last_block_sum(jt::array<const float, 2> x, double *scratch, unsigned *finished,
                               double *totals)
{
    __shared__ unsigned ticket;
    int row = blockIdx.y;
    volatile double *block_sums = scratch + row * gridDim.x;
    double sum = 0;
    for (long i = blockIdx.x * BLOCK + threadIdx.x; i < x.shape[1]; i += gridDim.x * BLOCK)
        sum += x(row, i);
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        block_sums[blockIdx.x] = sum;
        __threadfence();
        ticket = atomicInc(&finished[row], gridDim.x - 1);
        __threadfence();
    }
    __syncthreads();
    if (ticket != gridDim.x - 1)
        return;
    sum = 0;
    for (int i = threadIdx.x; i < gridDim.x; i += BLOCK)
        sum += block_sums[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        totals[row] = sum;
}
