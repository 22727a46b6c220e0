constexpr int X = 7, Y = 6, Z = 5;

// The seven-point Laplacian, with zeros outside. A block's outer threads only load its halo.
__global__ void stencil_3d(jt::array<const double, 3> u, jt::array<double, 3> laplacian)
{
    __shared__ double tile[Z][Y][X];
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    int i = int(blockIdx.z) * (Z - 2) + z - 1;
    int j = int(blockIdx.y) * (Y - 2) + y - 1;
    int k = int(blockIdx.x) * (X - 2) + x - 1;
    bool inside = i >= 0 && j >= 0 && k >= 0 && i < u.shape[0] && j < u.shape[1] && k < u.shape[2];
    tile[z][y][x] = inside ? u(i, j, k) : 0;
    __syncthreads();
    if (!inside || x == 0 || y == 0 || z == 0 || x == X - 1 || y == Y - 1 || z == Z - 1)
        return;
    laplacian(i, j, k) = tile[z - 1][y][x] + tile[z + 1][y][x] + tile[z][y - 1][x] +
                         tile[z][y + 1][x] + tile[z][y][x - 1] + tile[z][y][x + 1] -
                         6 * tile[z][y][x];
}
