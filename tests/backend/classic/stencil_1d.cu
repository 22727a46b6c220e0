// The sum of the elements within `radius` of each.
__global__ void stencil_1d(const float *x, int n, int radius, float *y)
{
    extern __shared__ float window[];
    int first = blockIdx.x * blockDim.x, t = threadIdx.x;
    for (int i = t; i < blockDim.x + 2 * radius; i += blockDim.x) {
        int source = first + i - radius;
        window[i] = source >= 0 && source < n ? x[source] : 0;
    }
    __syncthreads();
    if (first + t >= n)
        return;
    float sum = 0;
    for (int i = 0; i <= 2 * radius; i++)
        sum += window[t + i];
    y[first + t] = sum;
}
