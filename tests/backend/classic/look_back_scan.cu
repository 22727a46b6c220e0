constexpr int BLOCK = 128;

// A block's status is one of these flags above a 32-bit sum, or zero until it has one.
constexpr unsigned long long OWN_SUM = 1ull << 32, SUM_SO_FAR = 2ull << 32;

// The sum of all the earlier blocks' elements.
__device__ unsigned look_back(unsigned long long *status, unsigned own_sum)
{
    atomicExch(&status[blockIdx.x], OWN_SUM | own_sum);
    unsigned before = 0;
    for (int block = int(blockIdx.x) - 1; block >= 0; block--) {
        unsigned long long seen;
        do
            seen = atomicOr(&status[block], 0ull);
        while (seen == 0);
        before += unsigned(seen);
        if (seen & SUM_SO_FAR)
            break;
    }
    atomicExch(&status[blockIdx.x], SUM_SO_FAR | (before + own_sum));
    return before;
}

// Merrill and Garland's inclusive scan in one pass. It relies on blocks starting in order. Each
// publishes its status whatever shared memory holds, so a lost barrier cannot make it hang.
__global__ void look_back_scan(const unsigned *x, long n, unsigned long long *status,
                               unsigned *sums)
{
    __shared__ unsigned buffers[2][BLOCK], before;
    int t = threadIdx.x;
    long i = blockIdx.x * (long)BLOCK + t;
    unsigned sum = i < n ? x[i] : 0;
    for (int distance = 1, turn = 0; distance < BLOCK; distance *= 2, turn ^= 1) {
        buffers[turn][t] = sum;
        __syncthreads();
        if (t >= distance)
            sum += buffers[turn][t - distance];
    }
    if (t == BLOCK - 1)
        before = look_back(status, sum);
    __syncthreads();
    if (i < n)
        sums[i] = before + sum;
}
