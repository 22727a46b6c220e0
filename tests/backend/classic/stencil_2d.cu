// Jacobi steps for Laplace's equation. Each block has one plate, whose rim is held fixed.
__global__ void stencil_2d(jt::array<const float, 3> before, int steps, jt::array<float, 3> after)
{
    extern __shared__ float plate[];
    int x = threadIdx.x, y = threadIdx.y, width = blockDim.x, own = y * width + x;
    bool inside = x > 0 && y > 0 && x < width - 1 && y < blockDim.y - 1;
    float value = before(blockIdx.x, y, x);
    for (int step = 0; step < steps; step++) {
        plate[own] = value;
        __syncthreads();
        if (inside)
            value = (plate[own - 1] + plate[own + 1] + plate[own - width] + plate[own + width]) / 4;
        __syncthreads();
    }
    after(blockIdx.x, y, x) = value;
}
