// Every thread gets the result. `partial` has room for a value from each warp.
template <class Combine> __device__ float block_reduce(float value, float *partial, Combine combine)
{
    for (int distance = jt::warp_size / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
    if (threadIdx.x % jt::warp_size == 0)
        partial[threadIdx.x / jt::warp_size] = value;
    __syncthreads();
    value = partial[0];
    for (int warp = 1; warp < blockDim.x / jt::warp_size; warp++)
        value = combine(value, partial[warp]);
    return value;
}

__global__ void softmax(jt::array<const float, 2> x, jt::array<float, 2> y)
{
    __shared__ float partial[32];
    auto row = x[blockIdx.x];
    float largest = -INFINITY, sum = 0;
    for (long i = threadIdx.x; i < row.size(); i += blockDim.x)
        largest = fmaxf(largest, row(i));
    largest = block_reduce(largest, partial, [](float a, float b) { return fmaxf(a, b); });
    for (long i = threadIdx.x; i < row.size(); i += blockDim.x)
        sum += __expf(row(i) - largest);
    // Or a warp that is ahead would overwrite a maximum that another has yet to read.
    __syncthreads();
    sum = block_reduce(sum, partial, [](float a, float b) { return a + b; });
    for (long i = threadIdx.x; i < row.size(); i += blockDim.x)
        y(blockIdx.x, i) = __fdividef(__expf(row(i) - largest), sum);
}
