#include <cuda_bf16.h>

// Every thread gets the result.
__device__ float block_sum(float value, float *partial)
{
    for (int distance = jt::warp_size / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    if (threadIdx.x % jt::warp_size == 0)
        partial[threadIdx.x / jt::warp_size] = value;
    __syncthreads();
    float sum = 0;
    for (int warp = 0; warp < blockDim.x / jt::warp_size; warp++)
        sum += partial[warp];
    return sum;
}

// Values are stored and scaled in bfloat16, and summed in float. The arrays are floats because
// NumPy has no bfloat16.
__global__ void layer_norm(jt::array<const float, 2> x, const float *gain, jt::array<float, 2> y)
{
    extern __shared__ __nv_bfloat16 row[];
    __shared__ float sums[32], squares[32];
    int n = x.shape[1];
    float sum = 0, square = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        row[i] = __float2bfloat16(x(blockIdx.x, i));
        sum += __bfloat162float(row[i]);
    }
    float mean = block_sum(sum, sums) / n;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        float deviation = __bfloat162float(row[i]) - mean;
        square += deviation * deviation;
    }
    float scale = rsqrtf(block_sum(square, squares) / n + 1e-5f);
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        __nv_bfloat16 normal = __float2bfloat16((__bfloat162float(row[i]) - mean) * scale);
        y(blockIdx.x, i) = __bfloat162float(__hmul(normal, __float2bfloat16(gain[i])));
    }
}
