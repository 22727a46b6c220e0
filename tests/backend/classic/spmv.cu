constexpr int TEAM = 8;

// A CSR matrix times a vector. Each team of lanes has a row, and shuffles under its own mask.
__global__ void spmv(int rows, const int *starts, const int *columns, const double *values,
                     const double *x, double *y)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / TEAM, member = threadIdx.x % TEAM;
    if (row >= rows)
        return;
    jt::lane_mask team = jt::lane_mask((1 << TEAM) - 1) << (threadIdx.x % jt::warp_size - member);
    double sum = 0;
    for (int i = starts[row] + member; i < starts[row + 1]; i += TEAM)
        sum += values[i] * __ldg(&x[columns[i]]);
    for (int distance = TEAM / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(team, sum, distance, TEAM);
    if (member == 0)
        y[row] = sum;
}
