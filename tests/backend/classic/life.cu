// Conway's game on one torus for each block, until the board is still or `population` is full.
__global__ void life(jt::array<const bool, 3> first, jt::array<bool, 3> last,
                     jt::array<int, 2> population)
{
    extern __shared__ unsigned char board[];
    int x = threadIdx.x, y = threadIdx.y, width = blockDim.x, height = blockDim.y;
    bool alive = first(blockIdx.x, y, x);
    for (int generation = 0; generation < population.shape[1]; generation++) {
        board[y * width + x] = alive;
        int living = __syncthreads_count(alive);
        if (x == 0 && y == 0)
            population(blockIdx.x, generation) = living;
        int near = 0;
        for (int i = y - 1; i <= y + 1; i++)
            for (int j = x - 1; j <= x + 1; j++)
                near += board[(i + height) % height * width + (j + width) % width];
        bool was_alive = alive;
        alive = near == 3 || (alive && near == 4);
        if (!__syncthreads_or(alive != was_alive))
            break;
    }
    last(blockIdx.x, y, x) = alive;
}
