"""Shared memory, stacks, the order of blocks, and fibers among the host's threads and tools."""

import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jitney as jt

from support.children import environment, python_command, run_python
from support.kernels import shared_module

SHARED_LIMIT = 227 * 1024
SOURCE = """
extern __shared__ int at_file_scope[];
namespace inner { extern __shared__ float in_namespace[]; }
template <class T> __device__ T* in_template() {
    extern __shared__ __align__(16) unsigned char raw[];
    return (T*)raw;
}
__global__ void aliases(const int* x, int* out, int n) {
    extern __shared__ unsigned in_kernel[];
    __shared__ int fixed[256];
    fixed[threadIdx.x] = blockIdx.x;
    for (int i = threadIdx.x; i < n; i += blockDim.x) in_kernel[i] = x[n - 1 - i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        int* own = out + 3 * (blockIdx.x * n + i);
        own[0] = at_file_scope[n - 1 - i] + fixed[255 - threadIdx.x];
        own[1] = __float_as_int(inner::in_namespace[n - 1 - i]);
        own[2] = in_template<int>()[n - 1 - i];
    }
}
__global__ void large_locals(const int* x, long* out) {
    const int count = 512 * 1024 / sizeof(int);
    volatile int own[count];
    for (int i = 0; i < count; i++) own[i] = x[threadIdx.x] + i;
    __syncthreads();
    for (int i = 0; i < count; i++) out[threadIdx.x] += own[i];
}
__global__ void rotate(int* x, int turns) {
    __shared__ int tile[1024];
    int* own = x + blockIdx.x * blockDim.x + threadIdx.x;
    for (int turn = 0; turn < turns; turn++) {
        tile[threadIdx.x] = *own;
        __syncthreads();
        *own = tile[(threadIdx.x + 1) % blockDim.x];
        __syncthreads();
    }
}
template <bool Fibers> __device__ void take_turn(volatile int* next, int* out) {
    int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    if (Fibers) __syncthreads();
    if (threadIdx.x) return;
    while (*next != block) {}
    out[block] = block + 1;
    __threadfence();
    *next = block + 1;
}
__global__ void chain_of_loops(int* next, int* out) { take_turn<false>(next, out); }
__global__ void chain_of_fibers(int* next, int* out) { take_turn<true>(next, out); }
"""
PRELUDE = f"""
        import jitney as jt, numpy as np, os
        module = jt.module({SOURCE!r})
        def rotate(turns):
            x = np.random.default_rng().integers(1000, size=(8, 64), dtype="int32")
            expected = np.roll(x, -turns, 1)
            module["rotate"][8, 64](x, turns)
            return (x == expected).all()"""


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


@pytest.mark.parametrize("n", [1, 1000, SHARED_LIMIT // 4])
def test_all_extern_shared_arrays_are_one_buffer(rng, n):
    x, out = rng.integers(2**30, size=n, dtype="int32"), np.zeros((4, n, 3), "int32")
    shared_module(SOURCE)["aliases"][4, 256, None, 4 * n](x, out, n)
    np.testing.assert_array_equal(out, [np.stack([x + block, x, x], 1) for block in range(4)])


def test_more_shared_memory_than_the_limit_is_refused():
    x = np.zeros(3, "int32")
    with pytest.raises(jt.ArgumentError, match=str(SHARED_LIMIT)):
        shared_module(SOURCE)["aliases"][1, 1, None, SHARED_LIMIT + 1](x, x, 1)


def test_a_thread_has_as_much_local_memory_as_on_a_gpu(rng):
    x, out, count = rng.integers(1000, size=103, dtype="int32"), np.zeros(103, "int64"), 2**17
    shared_module(SOURCE)["large_locals"][1, 103](x, out)
    np.testing.assert_array_equal(out, x.astype("int64") * count + sum(range(count)))


@pytest.mark.parametrize("frame_kib", [1, 700])
def test_a_stack_overflow_stops_at_the_guard_page(frame_kib):
    """Without the guard, it would land unnoticed in the stack of the thread before."""
    source = f"""
    __device__ __attribute__((noinline)) int descend(int depth) {{
        volatile char frame[{frame_kib} * 1024];
        frame[0] = depth;
        asm volatile("" :: "r"(frame) : "memory"); // keeps the whole array
        return (depth > 1 ? descend(depth - 1) : 0) + frame[0];
    }}
    __global__ void overflow(int* depth) {{
        __syncthreads();
        if (threadIdx.x == 9 && *depth) *depth = descend(*depth);
    }}"""
    program = f"""
        import jitney as jt, numpy as np, resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        launch = jt.kernel({source!r})[1, 32]
        launch(np.zeros(1, "int32"))
        print("ran", flush=True)
        launch(np.array([700 // {frame_kib}], "int32"))
    """
    child = subprocess.run(python_command(program), capture_output=True, text=True, timeout=240)
    assert (child.stdout, child.returncode) == ("ran\n", -signal.SIGSEGV), child.stderr


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_a_block_may_wait_for_the_one_before(threads):
    program = f"""{PRELUDE}
        for name in "chain_of_loops", "chain_of_fibers":
            out = np.zeros(60, "int32")
            module[name][(5, 4, 3), 8](np.zeros(1, "int32"), out)
            print(out.tolist())
    """
    printed = run_python(program, JITNEY_CPU_THREADS=threads).stdout
    assert printed.splitlines() == [str(list(range(1, 61)))] * 2


def test_fibers_work_on_both_sides_of_a_fork():
    program = f"""{PRELUDE}
        assert rotate(3)
        child = os.fork()
        if not child:
            os._exit(0 if rotate(5) else 1)
        print(rotate(7), os.waitpid(child, 0)[1])
    """
    assert run_python(program, JITNEY_CPU_THREADS=3).stdout == "True 0\n"


def test_host_threads_launch_blocks_of_many_sizes_at_once(rng):
    rotate = shared_module(SOURCE)["rotate"]
    inputs = [rng.integers(1000, size=(5, n), dtype="int32") for n in rng.integers(1, 1025, 60)]

    def rotated(x):
        x = x.copy()
        rotate[x.shape](x, 9)
        return x

    with ThreadPoolExecutor(6) as pool:
        for x, result in zip(inputs, pool.map(rotated, inputs), strict=True):
            np.testing.assert_array_equal(result, np.roll(x, -9, 1))


def run_under(tool, program, **variables):
    command = [*tool, *python_command(program)]
    child = subprocess.run(
        command, env=environment(**variables), capture_output=True, text=True, timeout=240
    )
    printed = child.stdout + child.stderr
    if re.search("ptrace.*not (permitted|implemented)", printed, re.IGNORECASE):
        pytest.skip("this machine does not allow tracing")
    assert child.returncode == 0, printed
    return printed


@needs("strace")
def test_a_switch_makes_no_system_call(tmp_path):
    program = f"""{PRELUDE}
        assert rotate(1)
        os.write(1, b"begin")
        right = rotate(1000)
        os.write(1, b"end")
        assert right
    """
    run_under(["strace", "-o", tmp_path / "calls"], program, JITNEY_CPU_THREADS=1)
    calls = re.search('"begin"(.*)"end"', (tmp_path / "calls").read_text(), re.DOTALL)[1]
    assert calls.count("\n") < 20, "for a million switches"


@needs("gdb")
def test_gdb_follows_one_thread_across_a_barrier(tmp_path):
    source = tmp_path / "reverse.cu"
    source.write_text("""__global__ void reverse(int *x) {
        __shared__ int tile[4];
        int own = x[threadIdx.x];
        tile[threadIdx.x] = own;
        __syncthreads();
        x[threadIdx.x] = tile[3 - threadIdx.x];
    }""")
    program = f"""
        import jitney as jt, numpy as np, pathlib
        x = np.array([10, 20, 30, 40], "int32")
        jt.kernel(pathlib.Path({str(source)!r}), options=["-G"])[1, 4](x)
        print(x)
    """
    commands = [
        "set breakpoint pending on",
        "break reverse.cu:4 if threadIdx.x == 2",
        *("run", "print tile[1]", "next", "next", "print threadIdx.x", "print own", "print tile"),
        *("backtrace", "continue"),
    ]
    gdb = ["gdb", "-nx", "-batch", *(f"--eval-command={command}" for command in commands), "--args"]
    printed = run_under(gdb, program, JITNEY_CHECK=None, DEBUGINFOD_URLS=None)
    values = re.findall(r"^\$\d+ = (.*)", printed, re.MULTILINE)
    assert values == ["20", "2", "30", "{10, 20, 30, 40}"], printed
    assert re.search(r"^#0 +reverse .*reverse\.cu:6$", printed, re.MULTILINE), printed
    assert "Backtrace stopped" not in printed
    assert "[40 30 20 10]" in printed
