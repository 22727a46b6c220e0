constexpr int BLOCK = 128;

struct candidate {
    float value;
    int index;
};

__device__ candidate better(candidate a, candidate b)
{
    return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

// The first place of each row's largest element.
__global__ void argmax(jt::array<const float, 2> x, int *places)
{
    __shared__ candidate best[BLOCK];
    int t = threadIdx.x;
    best[t] = {-INFINITY, INT_MAX};
    for (int i = t; i < x.shape[1]; i += BLOCK)
        best[t] = better(best[t], {x(blockIdx.x, i), i});
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half)
            best[t] = better(best[t], best[t + half]);
    }
    if (t == 0)
        places[blockIdx.x] = best[0].index;
}
