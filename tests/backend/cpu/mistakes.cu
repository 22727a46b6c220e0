// Each goes wrong only in the block `bad`. The tests find lines by the names in the comments.

__global__ void split(int *out, int bad)
{
    if (blockIdx.x == bad && threadIdx.x == 5 && threadIdx.y == 1)
        __syncthreads(); // split
    __syncthreads();     // split-other
    atomicAdd(out, 1);
}

__global__ void one_line(int *out, int bad)
{
    bool culprit = blockIdx.x == bad && threadIdx.x == 5 && threadIdx.y == 1;
    culprit ? __syncthreads() : __syncthreads(); // one_line
    atomicAdd(out, 1);
}

__global__ void uneven_loop(int *out, int bad)
{
    for (int i = 0; i < 2 + (blockIdx.x == bad && threadIdx.x == 5 && threadIdx.y == 1); i++)
        __syncthreads();                 // uneven_loop
    atomicAdd(out, __syncthreads_or(1)); // uneven_loop-other
}

__global__ void absent_lane(int *out, int bad)
{
    if (blockIdx.x != bad || threadIdx.x != 5 || threadIdx.y != 1)
        __shfl_sync(0xffffffff, 1, 0); // absent_lane
    __syncthreads();                   // absent_lane-other
    atomicAdd(out, 1);
}

__global__ void other_function(int *out, int bad)
{
    if (blockIdx.x == bad && threadIdx.x == 5 && threadIdx.y == 1)
        __any_sync(0xffffffff, 1); // other_function
    else
        __syncwarp(); // other_function-other
    atomicAdd(out, 1);
}

__global__ void own_lane(int *out, int bad)
{
    if (blockIdx.x == bad && threadIdx.x == 5 && threadIdx.y == 1)
        __ballot_sync(0x3, 1); // own_lane
    atomicAdd(out, 1);
}

__global__ void asserts(int *out, int bad)
{
    __syncthreads();
    assert(blockIdx.x != bad || threadIdx.x != 5 || threadIdx.y != 1); // asserts
    __syncthreads();
    atomicAdd(out, 1);
}
