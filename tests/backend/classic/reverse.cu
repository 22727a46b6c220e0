// Reverses each row. Spare threads return before the barrier, which must not wait for them.
__global__ void reverse(jt::array<const int, 2> x, jt::array<int, 2> y)
{
    extern __shared__ int row[];
    int t = threadIdx.x, n = x.shape[1];
    if (t >= n)
        return;
    row[t] = x(blockIdx.x, t);
    __syncthreads();
    y(blockIdx.x, t) = row[n - 1 - t];
}
