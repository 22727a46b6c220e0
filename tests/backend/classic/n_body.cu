// Each body's acceleration. A body's w is its mass.
__global__ void n_body(const float4 *bodies, int n, float softening,
                       jt::array<float, 2> accelerations)
{
    extern __shared__ float4 tile[];
    const float4 nothing = make_float4(0, 0, 0, 0);
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = i < n ? bodies[i] : nothing;
    float3 sum = make_float3(0, 0, 0);
    for (int first = 0; first < n; first += blockDim.x) {
        tile[threadIdx.x] = first + threadIdx.x < n ? bodies[first + threadIdx.x] : nothing;
        __syncthreads();
        for (int j = 0; j < blockDim.x; j++) {
            float x = tile[j].x - own.x, y = tile[j].y - own.y, z = tile[j].z - own.z;
            float inverse = rsqrtf(x * x + y * y + z * z + softening);
            float pull = tile[j].w * inverse * inverse * inverse;
            sum = make_float3(sum.x + pull * x, sum.y + pull * y, sum.z + pull * z);
        }
        __syncthreads();
    }
    if (i >= n)
        return;
    accelerations(i, 0) = sum.x;
    accelerations(i, 1) = sum.y;
    accelerations(i, 2) = sum.z;
}
