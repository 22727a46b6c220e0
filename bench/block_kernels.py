"""A tiled matrix product and a block reduction, in CUDA C++, OpenCL C and Numba's CUDA Python.

Run as a program, this prints the seconds that one of them takes: block_kernels.py SIDE NAME SIZE.
"""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import jitney as jt
from harness import Unavailable, cpu_threads, need, race

TILE, BLOCK = 16, 256
DEFINES = [f"-DTILE={TILE}", f"-DBLOCK={BLOCK}"]

CUDA = """
__global__ void matmul(const float* a, const float* b, float* c, int n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[y][x] = a[row * n + start + x];
        tile_b[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void block_sum(const float* x, float* sums, int n) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    partial[t] = i < n ? x[i] : 0;
    for (int width = BLOCK / 2; width > 0; width /= 2) {
        __syncthreads();
        if (t < width) partial[t] += partial[t + width];
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}"""

# PoCL's reduction is over twice as fast with size_t indices and unrolled. Its product is not.
OPENCL = """
kernel void matmul(global const float* a, global const float* b, global float* c, int n) {
    local float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int row = get_global_id(1), column = get_global_id(0);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[y][x] = a[row * n + start + x];
        tile_b[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void block_sum(global const float* x, global float* sums, int n) {
    local float partial[BLOCK];
    size_t t = get_local_id(0), i = get_global_id(0);
    partial[t] = i < n ? x[i] : 0;
    #pragma unroll
    for (int width = BLOCK / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < width) partial[t] += partial[t + width];
    }
    if (t == 0) sums[get_group_id(0)] = partial[0];
}"""

# The simulator finds this among a kernel's globals. Only its own process imports it.
cuda: Any = None


def numba_matmul(a: Any, b: Any, c: Any, n: int) -> None:
    tile_a = cuda.shared.array((TILE, TILE), np.float32)
    tile_b = cuda.shared.array((TILE, TILE), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    row, column = cuda.blockIdx.y * TILE + y, cuda.blockIdx.x * TILE + x
    total = np.float32(0)
    for start in range(0, n, TILE):
        tile_a[y, x] = a[row, start + x]
        tile_b[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()
    c[row, column] = total


def numba_block_sum(x: Any, sums: Any, n: int) -> None:
    partial = cuda.shared.array(BLOCK, np.float32)
    t = cuda.threadIdx.x
    i = cuda.blockIdx.x * BLOCK + t
    partial[t] = x[i] if i < n else 0
    width = BLOCK // 2
    while width > 0:
        cuda.syncthreads()
        if t < width:
            partial[t] += partial[t + width]
        width //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = partial[0]


@dataclass
class Problem:
    """The kernel's arguments are the inputs, the output and n."""

    name: str
    n: int
    grid: tuple[int, ...]
    block: tuple[int, ...]
    inputs: list[Any]
    expected: Any

    def blank(self) -> Any:
        return np.full(self.expected.shape, np.nan, np.float32)

    def check(self, output: Any) -> None:
        np.testing.assert_allclose(output, self.expected, rtol=1e-4)


def make_problem(name: str, n: int) -> Problem:
    rng = np.random.default_rng()
    if name == "matmul":
        a, b = rng.random((2, n, n), np.float32)
        return Problem(name, n, (n // TILE,) * 2, (TILE,) * 2, [a, b], a.astype(np.float64) @ b)
    x = rng.random(n, np.float32)
    return Problem(name, n, (n // BLOCK,), (BLOCK,), [x], x.reshape(-1, BLOCK).sum(1, np.float64))


def on_jitney(problem: Problem) -> Callable[[], None]:
    kernel, output = jt.kernel(CUDA, problem.name, options=DEFINES), problem.blank()

    def run() -> None:
        kernel[problem.grid, problem.block](*problem.inputs, output, problem.n)

    run()
    problem.check(output)
    return run


def pocl_queue(cl: Any) -> Any:
    # PoCL counts the machine's cores, not those that this process may use.
    for variable in ("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"):
        os.environ.setdefault(variable, str(cpu_threads()))
    try:
        platform = next(p for p in cl.get_platforms() if p.name == "Portable Computing Language")
        return cl.CommandQueue(cl.Context(platform.get_devices(cl.device_type.CPU)[:1]))
    except (cl.Error, StopIteration) as error:
        raise Unavailable("no PoCL; Debian's package is pocl-opencl-icd") from error


def on_pocl(problem: Problem) -> Callable[[], None]:
    cl = need("pyopencl")
    queue, output = pocl_queue(cl), problem.blank()
    kernel = cl.Kernel(cl.Program(queue.context, OPENCL).build(DEFINES), problem.name)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=x) for x in [*problem.inputs, output]]
    n = np.int32(problem.n)

    def run() -> None:
        kernel(queue, problem.grid, problem.block, *buffers, n, g_times_l=True).wait()

    run()
    cl.enqueue_copy(queue, output, buffers[-1])
    problem.check(output)
    return run


def simulator_seconds(problem: Problem) -> float:
    """Needs NUMBA_ENABLE_CUDASIM=1. The simulator compiles nothing, so its first run counts."""
    global cuda
    cuda = need("numba.cuda")
    kernel = cuda.jit({"matmul": numba_matmul, "block_sum": numba_block_sum}[problem.name])
    times = []
    for _ in range(2):
        output, start = problem.blank(), time.perf_counter()
        kernel[problem.grid, problem.block](*problem.inputs, output, problem.n)
        times.append(time.perf_counter() - start)
        problem.check(output)
    return min(times)


def jitney_seconds(problem: Problem) -> float:
    return race([on_jitney(problem)], 7)[0]


if __name__ == "__main__":
    side, name, size = sys.argv[1:]
    measure = {"jitney": jitney_seconds, "simulator": simulator_seconds}[side]
    print(measure(make_problem(name, int(size))))
