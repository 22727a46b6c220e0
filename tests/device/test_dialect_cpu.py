"""What the CPU back end refuses, and how its kernels fail."""

import numpy as np
import pytest

import jitney as jt

GROUPS = "#include <cooperative_groups.h>\nusing namespace cooperative_groups;"


@pytest.mark.parametrize(
    ("header", "statement"),
    [
        ("", "*x = __shfl_down(*x, 1);"),
        ("", "__barrier_sync(1);"),
        ("", "*x = __clusterRelativeBlockRank();"),
        ("__global__ void __cluster_dims__(2, 1, 1) pair() {}", ""),
        ("", "cudaDeviceSynchronize();"),
        ("", "surf2Dwrite(*x, cudaSurfaceObject_t(*x), 0, 0);"),
        ("", "*x = tex2D<int>(cudaTextureObject_t(*x), 0.5f, 0.5f);"),
        ("#include <cub/block/block_reduce.cuh>", ""),
        (GROUPS, "this_grid().sync();"),
        (GROUPS, "sync(this_grid());"),
        (GROUPS, "this_cluster().sync();"),
        (GROUPS, "tiled_partition<128>(this_thread_block()).sync();"),
        ("#include <cooperative_groups/memcpy_async.h>", ""),
        ("#include <cuda_pipeline.h>", ""),
        ("#include <mma.h>", ""),
        ("#include <curand_kernel.h>", ""),
    ],
)
def test_what_needs_a_gpu_is_a_compile_error(header, statement):
    source = f"{header}\n__global__ void k(int* x) {{ {statement} }}"
    with pytest.raises(jt.CompileError, match="not supported on the CPU back end"):
        jt.kernel(source, "k")[1, 32](np.zeros(1, np.int32))


def test_an_unused_helper_may_have_a_barrier():
    source = """
        template <class T> __device__ T wait(T x) { __syncthreads(); return x; }
        __device__ __forceinline__ int first(int x) { return __shfl_sync(~0u, x, 0); }
        __global__ void k(int* x) { x[threadIdx.x] = threadIdx.x + JT_CPU; }"""
    x = np.zeros(4, np.int32)
    jt.kernel(source)[1, 4](x)
    assert x.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("header", "statement", "message"),
    [
        ("", "assert(*x > 0);", r"\*x > 0"),
        ("#include <cassert>\n#include <assert.h>", "assert(*x > 0);", r"\*x > 0"),
        ("", "if (*x == 0) __trap();", "__trap"),
    ],
)
def test_a_failing_kernel_raises_and_can_run_again(header, statement, message):
    kernel = jt.kernel(f"{header}\n__global__ void k(int* x) {{ {statement} ++*x; }}", "k")
    with pytest.raises(jt.DeviceError, match=message):
        kernel[1, 1](np.zeros(1, np.int32))
    x = np.ones(1, np.int32)
    kernel[1, 1](x)
    assert x[0] == 2
